import { Component, type ReactNode, useEffect } from "react";
import { Link, Route, Switch, useLocation } from "wouter";
import { AgentsPage } from "../agents/agents-page";
import { Refused } from "../api/client";
import { useRead } from "../api/queries";
import { AutopilotPage } from "../autopilots/autopilot-page";
import { AutopilotsPage } from "../autopilots/autopilots-page";
import { BoardPage } from "../board/board-page";
import { NewConversation } from "../conversation/new-conversation";
import { IssuePage } from "../issue/issue-page";
import { JobPage } from "../job/job-page";
import { JobsPage } from "../jobs/jobs-page";
import { NeedsPage } from "../needs/needs-page";
import { PeoplePage } from "../people/people-page";
import { SquadPage } from "../squads/squad-page";
import { SquadsPage } from "../squads/squads-page";
import { Toasts } from "../ui/actions";
import { Page } from "../ui/page";
import { Empty, Failed, Loaded } from "../ui/states";
import { guardDoubleClicks } from "./double-click";
import { Sidebar } from "./sidebar";
import { SignedOut, SignIn } from "./sign-in";

export function App(): ReactNode {
  const [path] = useLocation();
  const me = useRead("GET /me", {});
  useEffect(guardDoubleClicks, []);
  if (path === "/sign-in") return <SignIn me={me} />;
  if (me.error instanceof Refused && me.error.status === 401) return <SignedOut />;
  return (
    <Loaded query={me}>
      {(person) => (
        <div className="flex h-dvh flex-col md:flex-row">
          <a href="#main" className="button fixed -top-10 left-2 z-50 focus:top-2">
            Skip to the content
          </a>
          <Sidebar me={person} />
          <Boundary path={path}>
            <Switch>
              <Route path="/">
                <NeedsPage />
              </Route>
              <Route path="/jobs">
                <JobsPage />
              </Route>
              <Route path="/jobs/new">
                <NewConversation />
              </Route>
              <Route path="/jobs/:id/:view?">{({ id, view }) => <JobPage key={id} id={id} view={view} />}</Route>
              <Route path="/issues">
                <BoardPage />
              </Route>
              <Route path="/issues/:id">{({ id }) => <IssuePage key={id} id={id} />}</Route>
              <Route path="/squads">
                <SquadsPage />
              </Route>
              <Route path="/squads/:id">{({ id }) => <SquadPage id={id} />}</Route>
              <Route path="/agents">
                <AgentsPage />
              </Route>
              <Route path="/autopilots">
                <AutopilotsPage />
              </Route>
              <Route path="/autopilots/:id">{({ id }) => <AutopilotPage key={id} id={id} me={person} />}</Route>
              <Route path="/people">
                <PeoplePage me={person} />
              </Route>
              <Route>
                <Page title="Not found">
                  <Empty title="There is no such page">
                    <Link href="/" className="underline">
                      See what needs you
                    </Link>
                  </Empty>
                </Page>
              </Route>
            </Switch>
          </Boundary>
          <Toasts />
        </div>
      )}
    </Loaded>
  );
}

/** Catches a view that cannot be drawn, such as one whose code a newer server no longer has. */
class Boundary extends Component<{ path: string; children: ReactNode }, { error?: Error }> {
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
