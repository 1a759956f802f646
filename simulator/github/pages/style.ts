export const STYLE = `
:root {
  color-scheme: light dark;
  --text: light-dark(#1f2328, #e6edf3); --muted: light-dark(#59636e, #9ba5b0); --link: light-dark(#0a5fc8, #6cb0ff);
  --page: light-dark(#fff, #0f1318); --shade: light-dark(#f5f7f9, #1a2028); --line: light-dark(#d1d9e0, #3a424c);
  --good: light-dark(#17722f, #56d364); --bad: light-dark(#c4202c, #ff8179); --waiting: light-dark(#8a5d00, #e3b341);
  --done: light-dark(#7443d0, #c297ff);
}
* { box-sizing: border-box }
body { margin: 0; font: 15px/1.5 system-ui, sans-serif; color: var(--text); background: var(--page); overflow-wrap: break-word }
body > nav { padding: .7rem max(1rem, 50% - 29rem); background: var(--shade); border-bottom: 1px solid var(--line); font-weight: 600 }
main { max-width: 60rem; margin: 0 auto; padding: 0 1rem 3rem }
h1 { font-size: 1.6rem; line-height: 1.25; font-weight: 500; margin: 1.4rem 0 .6rem }
h2 { font-size: 1.15rem; margin: 1.8rem 0 .6rem }
a { color: var(--link); text-decoration: none }
a[href]:hover, .text a[href] { text-decoration: underline }
a:not([href]) { color: inherit }
code, pre, .diff { font: 13px/1.5 ui-monospace, monospace }
code { padding: .15em .35em; border-radius: 5px; background: #8882; unicode-bidi: isolate }
pre { padding: .75rem; border-radius: 6px; background: var(--shade); overflow-x: auto }
pre code { padding: 0; background: none }
button { font: inherit; padding: .4rem 1rem }
.muted, time { color: var(--muted) }
.plain { white-space: pre-wrap }
.label, .state { display: inline-block; max-width: 100%; padding: 0 .6em; border: 1px solid; border-radius: 1em; font-size: 13px }
.label { border-color: var(--line); background: var(--shade) }
.state { font-weight: 600 }
.good { color: var(--good) } .bad { color: var(--bad) } .waiting { color: var(--waiting) } .done { color: var(--done) }
.tabs { display: flex; flex-wrap: wrap; gap: .3rem 1.3rem; padding-bottom: .6rem; border-bottom: 1px solid var(--line) }
.box, .rows { margin: 1rem 0; border: 1px solid var(--line); border-radius: 6px; overflow: hidden }
.box > header { padding: .45rem 1rem; background: var(--shade) }
.box > header + * { border-top: 1px solid var(--line) }
.box > p, .box > pre, .box > .box { margin: 1rem }
.box:target { outline: 2px solid var(--link) }
.rows { padding: 0; list-style: none }
.rows > li { padding: .5rem 1rem }
.rows > li + li { border-top: 1px solid var(--line) }
.event { margin: .6rem 1rem; color: var(--muted) }
.text { padding: 0 1rem; overflow-x: auto }
.text > :first-child { margin-top: .8rem } .text > :last-child { margin-bottom: .8rem }
.text h1 { font-size: 1.4rem; font-weight: 600 } .text h2 { margin-top: 1.2rem } .text h3 { font-size: 1.05rem }
.text table { display: block; margin: 1rem 0; overflow-x: auto; border-collapse: collapse }
.text th, .text td { padding: .3rem .75rem; border: 1px solid var(--line) }
.text blockquote { margin: 1rem 0; padding: 0 1rem; border-left: 4px solid var(--line); color: var(--muted) }
.text hr { border: 0; border-top: 2px solid var(--line) }
.text details { margin: 1rem 0 } .text summary { cursor: pointer }
.text ul, .text ol { padding-left: 1.8rem } .text img { max-width: 100% }
.task-list-item { list-style: none } .task-list-item input { margin: 0 .3em 0 -1.4em }
.footnotes { border-top: 1px solid var(--line); font-size: 13px } .footnotes .sr-only { display: none }
.diff { display: grid; grid-template-columns: auto auto minmax(0, 1fr) }
.diff > * { padding: 0 .5rem; white-space: pre-wrap; text-decoration: none; font-style: normal }
.diff > i { text-align: right; color: var(--muted); user-select: none }
.diff > ins { background: #2ea04330 } .diff > del { background: #f8514930 }
.diff > .muted { grid-column: 1 / -1; background: #388bfd1a }
`;
