import { html, raw } from "hono/html";
import type { Outcome } from "../../eval/outcome.js";
import type { Report } from "../../eval/report.js";
import { count, duration, spending } from "../views/figures.js";
import { type Markup, plotOf } from "./plot.js";
import { COLUMNS, caveatsOf, verdictOf } from "./views.js";

// One file with no script, which loads nothing. `html` escapes every value that is put into it.

const STYLE = `
:root { color-scheme: light dark; --page: #fff; --ink: #1b1c22; --dim: #5f6270; --line: #e4e4ea; --good: #146c3c; --warn: #8a4f00; --bad: #b3261e; --blue: #4548bd; --teal: #0b6b78; --plum: #93308f }
@media (prefers-color-scheme: dark) { :root { --page: #141519; --ink: #e8e9ee; --dim: #9da1b0; --line: #2c2e37; --good: #62cf92; --warn: #eab45a; --bad: #ff918a; --blue: #a3a6ff; --teal: #5ccfdf; --plum: #ec9be8 } }
body { margin: 0; background: var(--page); color: var(--ink); font: 15px/1.5 system-ui, sans-serif; overflow-wrap: break-word }
main { max-width: 62rem; margin: auto; padding: 1.5rem 1rem 4rem }
h1 { font-size: 1.5rem; margin-bottom: 0 } h2 { font-size: 1.1rem; margin-top: 2.2rem }
.wide { overflow-x: auto } figure { margin: 0 } ul { padding-left: 1.2rem }
table { width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .4rem .6rem; border-bottom: 1px solid var(--line); text-align: left; vertical-align: top }
thead th, code, figcaption, .dim { color: var(--dim); font-size: .85rem; font-weight: 400 }
tbody th { font-weight: 500; min-width: 9rem; overflow-wrap: anywhere } code { display: block } .figures td { white-space: nowrap }
.solved { color: var(--good) } .claimed { color: var(--bad) } .unsolved { color: var(--dim) } .caveats { color: var(--warn) }
svg { width: 100%; min-width: 40rem; font-size: 13px; fill: var(--dim) } svg g { fill: currentColor } circle { stroke: var(--page) }
.grid { stroke: var(--line) } .range { stroke: currentColor; stroke-width: 1.5; fill: none }
.leader { stroke: currentColor; stroke-dasharray: 2 4; opacity: .6; fill: none }
.c0 { color: var(--blue) } .c1 { color: var(--warn) } .c2 { color: var(--good) } .c3 { color: var(--plum) } .c4 { color: var(--teal) } .c5 { color: var(--bad) }
`;

function markOf({ solved, claimed, ending, job, usage, timeMs }: Outcome): Markup {
  const [kind, mark, what] = solved
    ? ["solved", "✓", "Solved"]
    : claimed
      ? ["claimed", "✗", "False claim"]
      : ["unsolved", "○", `Not solved (${ending})`];
  return html`<span class="${kind}" title="${what}: job ${job}, ${spending(usage)}, ${duration(timeMs)}">${mark}</span> `;
}

function listOf(sentences: string[], kind = ""): Markup | "" {
  return sentences.length > 0 ? html`<ul class="${kind}">${sentences.map((text) => html`<li>${text}</li>`)}</ul>` : "";
}

export function reportPage(report: Report, suite: string): string {
  const { configs, cases, outcomes, comparisons } = report;
  const figures = configs.map(
    (each) =>
      html`<tr><th scope="row">${each.name}<code>${each.flags}</code></th>${COLUMNS.map(([, cell]) => html`<td>${cell(each)}</td>`)}</tr>`,
  );
  const grid = cases.map(({ name }) => {
    const own = outcomes.filter((each) => each.case === name);
    const cells = configs.map(
      (config) => html`<td>${own.filter((each) => each.config === config.name).map(markOf)}</td>`,
    );
    return html`<tr><th scope="row">${name}</th>${cells}</tr>`;
  });
  const compared = html`<h2>Comparisons</h2>${listOf(comparisons.map(verdictOf))}
<p class="dim">Each is an exact paired test over the cases, corrected for the number of comparisons. A difference on fewer than six cases could always be chance.</p>`;

  return String(html`<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Evaluation of ${suite}</title><style>${raw(STYLE)}</style></head>
<body><main><h1>Evaluation of ${suite}</h1>
<p class="dim">${count(cases.length, "case")}, ${count(configs.length, "configuration")} and ${count(outcomes.length, "counted run")}.</p>
${listOf(caveatsOf(report), "caveats")}
<div class="wide" tabindex="0"><table class="figures"><thead><tr><th>Configuration</th>${COLUMNS.map(([heading]) => html`<th>${heading}</th>`)}</tr></thead><tbody>${figures}</tbody></table></div>
<p class="dim">A false claim is a job that completed while the hidden tests fail. Cost and time for each solved run include the runs that failed. Cached is the share of input tokens read from the provider's cache.</p>
<h2>Cost against success</h2>${plotOf(configs)}
${comparisons.length > 0 ? compared : ""}
<h2>Cases</h2>
<p class="dim">One mark for each run: <span class="solved">✓</span> solved, <span class="claimed">✗</span> a false claim, ○ not solved and not claimed. Point at a mark for its job.</p>
<div class="wide" tabindex="0"><table><thead><tr><th>Case</th>${configs.map(({ name }) => html`<th>${name}</th>`)}</tr></thead><tbody>${grid}</tbody></table></div>
</main></body></html>
`);
}
