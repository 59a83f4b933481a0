import {
  Background,
  Controls,
  type FitViewOptions,
  Handle,
  MarkerType,
  type Node,
  type NodeProps,
  Position,
  ReactFlow,
  useReactFlow,
  useViewportStore,
} from "@xyflow/react";
import { type ReactNode, useEffect, useMemo, useSyncExternalStore } from "react";
import { Link } from "wouter";
import type { Job, Task } from "../../src/server/wire";
import { taskAddress } from "../job/addresses";
import { isOver, phaseOf } from "../job/phase";
import { count, firstLine } from "../ui/format";
import { useParam } from "../ui/page";
import { Status } from "../ui/status";
import { type Arrow, arrowsOf, type Direction, LAYOUTS, nearest, placesOf } from "./layout";
import "@xyflow/react/dist/style.css";

/** More boxes than this can be neither laid out quickly nor read. */
const MOST_DRAWN = 80;
/** More than this are too small to read all at once, so the view starts on one of them. */
const MOST_FITTED = 20;

type TaskNode = Node<{ task: Task; href: string; direction: Direction }>;

function TaskBox({ data: { task, href, direction } }: NodeProps<TaskNode>): ReactNode {
  const phase = phaseOf(task);
  return (
    <Link
      href={href}
      title={firstLine(task.goal)}
      style={LAYOUTS[direction].box}
      className={`card pointer-events-auto flex flex-col justify-center px-3 shadow-xs hover:bg-hover ${phase === "running" ? "border-busy" : ""}`}
    >
      <Handle type="target" position={direction === "down" ? Position.Top : Position.Left} className="opacity-0" />
      <span className="truncate font-semibold">{task.name}</span>
      <Status state={phase} className="text-xs" />
      <Handle type="source" position={direction === "down" ? Position.Bottom : Position.Right} className="opacity-0" />
    </Link>
  );
}

const NODE_TYPES = { task: TaskBox };

/** Brings the graph back into view when its box changes width. */
function Refit({ fit }: { fit: FitViewOptions }): ReactNode {
  const { fitView } = useReactFlow();
  const width = useViewportStore((state) => state.width);
  useEffect(() => {
    if (width > 0) fitView(fit);
  }, [width, fitView, fit]);
  return null;
}

const PHONE = matchMedia("(width < 40rem)");

function watchPhone(onChange: () => void): () => void {
  PHONE.addEventListener("change", onChange);
  return () => PHONE.removeEventListener("change", onChange);
}

export default function Graph({ job }: { job: Job }): ReactNode {
  const [around, setAround] = useParam("around");
  const direction = useSyncExternalStore(watchPhone, () => PHONE.matches) ? "down" : "across";
  const { box } = LAYOUTS[direction];
  const all = job.tasks.filter(({ kind }) => kind !== "review");
  const centre =
    all.find(({ name }) => name === around) ??
    all.find(({ kind, status }) => kind !== "root" && !isOver(status)) ??
    all[0];
  const drawn = nearest(centre?.name ?? "", all, MOST_DRAWN);
  const tasks = all.filter(({ name }) => drawn.has(name));
  const arrows = arrowsOf(all).filter((ends) => ends.every((name) => drawn.has(name)));

  // Laid out again when the shape changes, and not when a task only moves on.
  const shape = JSON.stringify([tasks.map(({ name }) => name), arrows, direction]);
  const places = useMemo(() => placesOf(...(JSON.parse(shape) as [string[], Arrow[], Direction])), [shape]);
  const focus = tasks.length > MOST_FITTED ? centre?.name : undefined;
  // biome-ignore lint/correctness/useExhaustiveDependencies: a task that ends must not move the view
  const fit = useMemo(() => (focus ? { nodes: [{ id: focus }], maxZoom: 0.8 } : { maxZoom: 1 }), [around, shape]);
  const nodes = tasks.map(
    (task, index): TaskNode => ({
      ...{ id: task.name, type: "task", position: places[index] ?? { x: 0, y: 0 }, ...box, measured: box },
      data: { task, href: taskAddress(job.id, task.name), direction },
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
          {around && centre?.name !== around && `No task has that name, so these are nearest to ${centre?.name}.`}
        </label>
      )}
      <div className="card relative min-h-96 flex-1 overflow-hidden [--xy-background-color:var(--color-panel)] [--xy-attribution-background-color:transparent] [--xy-edge-stroke:var(--color-dim)]">
        <div className="absolute inset-0">
          <ReactFlow
            key={shape}
            {...{ nodes, edges }}
            nodeTypes={NODE_TYPES}
            fitView
            fitViewOptions={fit}
            minZoom={0.1}
            nodesDraggable={false}
            nodesConnectable={false}
            nodesFocusable={false}
            edgesFocusable={false}
            elementsSelectable={false}
          >
            <Background />
            <Refit fit={fit} />
            <Controls showInteractive={false} />
          </ReactFlow>
        </div>
      </div>
    </>
  );
}
