import { Component, type ReactNode } from "react";
import { Page } from "../ui/page";
import { Failed } from "../ui/states";

/** Catches a view that cannot be drawn, such as one whose code a newer server no longer has. */
export class Boundary extends Component<{ path: string; children: ReactNode }, { error?: Error }> {
  state: { error?: Error } = {};

  static getDerivedStateFromError(error: Error): { error: Error } {
    return { error };
  }

  componentDidUpdate({ path }: { path: string }): void {
    if (this.state.error && path !== this.props.path) this.setState({ error: undefined });
  }

  render(): ReactNode {
    const { error } = this.state;
    if (!error) return this.props.children;
    return (
      <Page title="This view failed">
        <Failed error={error} retry={() => location.reload()} />
      </Page>
    );
  }
}
