import "@xyflow/react/dist/style.css";
import {
  Background,
  Controls,
  Handle,
  MarkerType,
  type Node,
  type NodeProps,
  Position,
  ReactFlow,
  useReactFlow,
  useViewportStore,
} from "@xyflow/react";
import { type ReactNode, useEffect, useMemo } from "react";
import { Link } from "wouter";
import type { Job, Task } from "../api/schema";
import { taskAddress } from "../job/addresses";
import { isOver, phaseOf } from "../job/phase";
import { count } from "../ui/figures";
import { Status } from "../ui/status";
import { firstLine } from "../ui/text";
import { useParam } from "../ui/use-param";
import { type Arrow, arrowsOf, BOX, nearest, placesOf } from "./layout";

/** More boxes than this can be neither laid out quickly nor read. */
const MOST_DRAWN = 80;

type TaskNode = Node<{ task: Task; href: string }>;

function TaskBox({ data: { task, href } }: NodeProps<TaskNode>): ReactNode {
  const phase = phaseOf(task);
  return (
    <Link
      href={href}
      title={firstLine(task.goal)}
      style={BOX}
      className={`card pointer-events-auto flex flex-col justify-center px-3 shadow-xs hover:bg-hover ${phase === "running" ? "border-busy" : ""}`}
    >
      <Handle type="target" position={Position.Left} className="opacity-0" />
      <span className="truncate font-semibold">{task.name}</span>
      <Status state={phase} className="text-xs" />
      <Handle type="source" position={Position.Right} className="opacity-0" />
    </Link>
  );
}

const NODE_TYPES = { task: TaskBox };
const FIT = { maxZoom: 1 };

/** Brings the whole graph back into view when its box changes width. */
function Refit(): ReactNode {
  const { fitView } = useReactFlow();
  const width = useViewportStore((state) => state.width);
  useEffect(() => {
    if (width > 0) fitView(FIT);
  }, [width, fitView]);
  return null;
}

export default function Graph({ job }: { job: Job }): ReactNode {
  const [around, setAround] = useParam("around");
  const all = job.tasks.filter(({ kind }) => kind !== "review");
  const every = arrowsOf(all);
  const centre =
    all.find(({ name }) => name === around) ??
    all.find(({ kind, status }) => kind !== "root" && !isOver(status)) ??
    all[0];
  const drawn = nearest(centre?.name ?? "", every, MOST_DRAWN);
  const tasks = all.filter(({ name }) => drawn.has(name));
  const arrows = every.filter((ends) => ends.every((name) => drawn.has(name)));

  // Laid out again when the shape changes, and not when a task only moves on.
  const shape = JSON.stringify([tasks.map(({ name }) => name), arrows]);
  const places = useMemo(() => placesOf(...(JSON.parse(shape) as [string[], Arrow[]])), [shape]);
  const nodes = tasks.map(
    (task, index): TaskNode => ({
      ...{ id: task.name, type: "task", position: places[index] ?? { x: 0, y: 0 }, ...BOX, measured: BOX },
      data: { task, href: taskAddress(job.id, task.name) },
    }),
  );
  const edges = arrows.map(([source, target]) => ({
    id: JSON.stringify([source, target]),
    source,
    target,
    markerEnd: { type: MarkerType.ArrowClosed },
  }));

  return (
    <>
      {tasks.length < all.length && (
        <label className="flex flex-wrap items-center gap-2 text-dim">
          Of {count(all.length, "task")}, the {tasks.length} nearest to
          <input
            className="input"
            placeholder={centre?.name}
            value={around}
            onChange={({ target }) => setAround(target.value)}
          />
        </label>
      )}
      <div className="card relative min-h-96 flex-1 overflow-hidden [--xy-background-color:var(--color-panel)] [--xy-attribution-background-color:transparent] [--xy-edge-stroke:var(--color-dim)]">
        <div className="absolute inset-0">
          <ReactFlow
            key={shape}
            {...{ nodes, edges }}
            nodeTypes={NODE_TYPES}
            fitView
            fitViewOptions={FIT}
            minZoom={0.1}
            nodesDraggable={false}
            nodesConnectable={false}
            nodesFocusable={false}
            edgesFocusable={false}
            elementsSelectable={false}
          >
            <Background />
            <Refit />
            <Controls showInteractive={false} />
          </ReactFlow>
        </div>
      </div>
    </>
  );
}
