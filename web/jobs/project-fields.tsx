import type { ReactNode } from "react";
import { useList } from "../api/queries";
import { type Options, Select, SelectField } from "../ui/fields";
import { useParam } from "../ui/page";

export function useProjects(): Options {
  return (useList("GET /projects", {}).data ?? []).map(({ id, name }) => [id, name]);
}

/** With one project there is nothing to choose, and the server takes that one. */
export function ProjectField({ onPick }: { onPick?(id: string): void }): ReactNode {
  const projects = useProjects();
  return (
    projects.length > 1 && (
      <SelectField
        label="Project"
        name="project"
        options={projects}
        onChange={({ target }) => onPick?.(target.value)}
      />
    )
  );
}

export function ProjectFilter(): ReactNode {
  const projects = useProjects();
  const [project, setProject] = useParam("project");
  if (projects.length < 2) return null;
  return (
    <Select
      aria-label="Project"
      value={project}
      onChange={({ target }) => setProject(target.value)}
      options={[["", "All projects"], ...projects]}
    />
  );
}
