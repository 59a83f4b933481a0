import type { ComponentProps, ReactNode } from "react";
import type { IssueListing } from "../../src/server/wire";
import { useProjects } from "../jobs/project-fields";
import { Tag } from "../ui/display";
import { SelectField } from "../ui/fields";

/** With several projects, the form cannot be sent until one is chosen. */
export function ProjectChoice(props: Pick<ComponentProps<"select">, "name" | "value" | "onChange">): ReactNode {
  const projects = useProjects();
  return (
    projects.length > 1 && (
      <SelectField label="Project" required options={[["", "Choose a project"], ...projects]} {...props} />
    )
  );
}

export function ProjectTag({ issue }: { issue: IssueListing }): ReactNode {
  return useProjects().length > 1 && <Tag title="Project">{issue.projectName}</Tag>;
}
