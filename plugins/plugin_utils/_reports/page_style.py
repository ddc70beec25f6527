"""The style sheet of the HTML report. Colour never stands alone: each state is also written out."""

from __future__ import annotations

STYLE = """
:root { color-scheme: light dark; --page: #f4f5f7; --card: #fff; --text: #1b1f24; --quiet: #59636e; --line: #dde1e6;
  --red: #c21f30; --amber: #8f5c00; --blue: #0a62c9; --green: #1a7a3a; --violet: #6f42c1; }
@media (prefers-color-scheme: dark) {
  :root { --page: #0e1116; --card: #171c23; --text: #e6eaf0; --quiet: #9aa4b1; --line: #303844;
    --red: #ff7b7b; --amber: #e3b341; --blue: #6cb2ff; --green: #56c271; --violet: #bb9af7; } }
body { max-width: 76rem; margin: 0 auto; padding: 1.25rem; background: var(--page); color: var(--text);
  font: 14px/1.45 system-ui, sans-serif; }
header { display: flex; flex-wrap: wrap; gap: .5rem 2rem; justify-content: space-between; align-items: end;
  margin-bottom: .9rem; }
h1, h3, h4, p, dl, dd, ul { margin: 0; }
h1 { font-size: 1.6rem; } h2 { font-size: 1.1rem; margin: 1.4rem 0 .6rem; } h3 { font-size: 1rem; }
h1, h4, dd, td { overflow-wrap: break-word; min-width: 0; }
a { color: inherit; text-decoration-color: var(--line); text-underline-offset: .2em; }
summary { cursor: pointer; }
.quiet, dt, th[scope=col], dd ul { color: var(--quiet); font-weight: normal; }
.server { overflow-wrap: anywhere; }
h3 .quiet, .server, th[scope=col] { font-size: .82rem; }
.card { margin-bottom: .6rem; padding: .55rem 1rem; overflow-x: auto; background: var(--card);
  border: 1px solid var(--line); border-radius: 8px; }
.card > dl, details.card > table { margin-top: .6rem; }
table { width: 100%; border-collapse: collapse; }
th, td { padding: .35rem 1rem .35rem 0; text-align: left; }
tr + tr { border-top: 1px solid var(--line); }
.stuck, .critical, .degraded, .broken { --tone: var(--red); }
.at_risk, .warning, .paused { --tone: var(--amber); }
.progressing, .updating, .moving { --tone: var(--blue); }
.healthy, .done { --tone: var(--green); }
.unknown { --tone: var(--violet); }
.badge { padding: .1em .65em; border-radius: 1em; white-space: nowrap; font-size: .82rem; font-weight: 600;
  color: var(--tone); background: color-mix(in srgb, var(--tone) 13%, transparent); }
.counts { display: flex; flex-wrap: wrap; gap: .4rem; } .counts .badge { font-size: 1rem; }
.rollout { min-width: 6.5rem; font-size: .78rem; color: var(--quiet); } .rollout b { color: var(--tone); }
.rollout + .rollout { margin-top: .3rem; }
.bar { display: flex; height: 7px; margin: 3px 0 1px; overflow: hidden; border-radius: 4px; background: var(--line);
  print-color-adjust: exact; }
.bar i { background: var(--tone); }
.cause { border-left: 4px solid var(--tone); }
.chain { display: grid; grid-template-columns: 10rem 1fr; gap: 0 1rem; margin-top: .5rem; padding-top: .5rem;
  border-top: 1px solid var(--line); }
dl { display: grid; grid-template-columns: 5.5rem minmax(0, 1fr); gap: .15rem .5rem; }
strong { font-weight: 600; }
.symptom { position: relative; padding-left: 1.4rem; }
.symptom::before { content: ""; position: absolute; left: .35rem; top: 0; width: .7rem; height: .7em;
  border: solid var(--tone); border-width: 0 0 2px 2px; border-bottom-left-radius: 4px; }
.hold { color: var(--amber); }
@media (max-width: 46rem) { .chain { display: block; } }
"""
