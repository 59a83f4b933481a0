import type { ReactNode } from "react";
import type { JobListing } from "../../src/server/wire";
import { useList } from "../api/queries";
import { Tag } from "../ui/display";
import { type Options, Select, SelectField } from "../ui/fields";
import { useParam } from "../ui/page";

export function useProjects(): Options {
  return (useList("GET /projects", {}).data ?? []).map(({ id, name }) => [id, name]);
}

/** With one project there is nothing to choose, and the server takes that one. Of several, none is chosen for the person. */
export function ProjectField({ onPick }: { onPick?(id: string): void }): ReactNode {
  const projects = useProjects();
  return (
    projects.length > 1 && (
      <SelectField
        label="Project"
        name="project"
        required
        options={[["", "Choose a project"], ...projects]}
        // A draft may have brought a choice back.
        ref={(select) => void (select && onPick?.(select.value))}
        onChange={({ target }) => onPick?.(target.value)}
      />
    )
  );
}

/** A list names the project only if there is another. A job that was started outside them all has only its folder. */
export function ProjectTag({
  job,
  always,
}: {
  job: Pick<JobListing, "projectId" | "dir">;
  always?: boolean;
}): ReactNode {
  const projects = useProjects();
  if (job.projectId === null) return <Tag title={job.dir}>{job.dir.split(/[\\/]/).at(-1)}</Tag>;
  const name = projects.find(([id]) => id === job.projectId)?.[1];
  return name && (always || projects.length > 1) && <Tag title="Project">{name}</Tag>;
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
