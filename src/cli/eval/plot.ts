import { html } from "hono/html";
import type { ConfigFigures } from "../../eval/report.js";
import { brief } from "../terminal/line.js";
import { duration, tokens } from "../views/figures.js";
import { percent } from "./views.js";

export type Markup = ReturnType<typeof html>;

const [WIDTH, HEIGHT] = [860, 400];
const [LEFT, RIGHT, TOP, BOTTOM] = [64, 660, 16, 344];
const LABEL_HEIGHT = 17;

interface Measure {
  title: string;
  /** Why it stands in for cost. */
  note?: string;
  total(figures: ConfigFigures): number | null;
  format(value: number): string;
}

/** The first that is known for every configuration is plotted. */
const MEASURES: Measure[] = [
  { title: "Cost of a run", total: ({ costUsd }) => costUsd, format: (usd) => `$${Number(usd.toPrecision(3))}` },
  {
    title: "Tokens of a run",
    note: "A price is not known for every configuration, so tokens stand in for cost.",
    total: (figures) => figures.tokens || null,
    format: (n) => tokens(Number(n.toPrecision(3))),
  },
  {
    title: "Time of a run",
    note: "Neither a price nor tokens are known for every configuration, so time stands in for cost.",
    total: ({ timeMs }) => timeMs,
    format: duration,
  },
];

/** Round values from 0 to just past `most`. */
function ticksTo(most: number): number[] {
  const magnitude = 10 ** Math.floor(Math.log10(most / 5));
  const step = magnitude * ([1, 2, 5].find((factor) => factor * magnitude * 5 >= most) ?? 10);
  return Array.from({ length: Math.floor(most / step + 1e-9) + 2 }, (_, index) => index * step);
}

/** Heights near the wanted ones, which are in rising order, at which no two labels overlap. */
function spread(wanted: number[]): number[] {
  let above = -Infinity;
  return wanted.map((y, index) => {
    above = Math.max(above + LABEL_HEIGHT, Math.min(y, BOTTOM - (wanted.length - 1 - index) * LABEL_HEIGHT));
    return above;
  });
}

/** Each configuration's success, with its interval, against the mean cost of one of its runs. */
export function plotOf(configs: ConfigFigures[]): Markup {
  const counted = configs.filter(({ runs }) => runs > 0);
  if (counted.length === 0) return html`<p>No run has finished, so there is nothing to plot.</p>`;
  const measure = MEASURES.find(({ total }) => counted.every((each) => total(each) !== null)) as Measure;
  const meanOf = (figures: ConfigFigures): number => (measure.total(figures) ?? 0) / figures.runs;
  const ticks = ticksTo(Math.max(...counted.map(meanOf)) || 1);
  const x = (value: number): number => Math.round(LEFT + (value / (ticks.at(-1) ?? 1)) * (RIGHT - LEFT));
  const y = (share: number): number => Math.round(BOTTOM - share * (BOTTOM - TOP));

  const sorted = counted.toSorted((a, b) => (b.rate ?? 0) - (a.rate ?? 0));
  const heights = spread(sorted.map(({ rate }) => y(rate ?? 0)));
  const points = sorted.map((figures, index) => {
    const [[low, high], rate] = [figures.interval ?? [0, 0], figures.rate ?? 0];
    const [at, label] = [x(meanOf(figures)), heights[index] ?? TOP];
    return html`<g class="c${configs.indexOf(figures) % 6}">
<title>${figures.name}: ${percent(rate)} solved, ${measure.format(meanOf(figures))} a run</title>
<path class="leader" d="M${at} ${y(rate)}H${RIGHT}L${RIGHT + 16} ${label}"/>
<path class="range" d="M${at - 5} ${y(low)}h10m-5 0V${y(high)}m-5 0h10"/>
<circle cx="${at}" cy="${y(rate)}" r="6"/>
<text x="${RIGHT + 20}" y="${label + 4}">${brief(figures.name, 22)}</text></g>`;
  });
  const shares = [0, 0.25, 0.5, 0.75, 1].map(
    (share) =>
      html`<path class="grid" d="M${LEFT} ${y(share)}H${RIGHT}"/><text x="${LEFT - 10}" y="${y(share) + 4}" text-anchor="end">${percent(share)}</text>`,
  );
  const values = ticks.map(
    (tick) =>
      html`<path class="grid" d="M${x(tick)} ${TOP}V${BOTTOM}"/><text x="${x(tick)}" y="${BOTTOM + 22}" text-anchor="middle">${measure.format(tick)}</text>`,
  );
  return html`<figure><div class="wide" tabindex="0"><svg viewBox="0 0 ${WIDTH} ${HEIGHT}" role="img" aria-label="${measure.title} against cases solved">
${shares}${values}
<text x="${(LEFT + RIGHT) / 2}" y="${HEIGHT - 8}" text-anchor="middle">${measure.title}</text>
<text transform="translate(12 ${(TOP + BOTTOM) / 2}) rotate(-90)" text-anchor="middle">Cases solved</text>
${points}</svg></div>
<figcaption>Higher and further left is better. Each bar is a 95% interval. ${measure.note}</figcaption></figure>`;
}
