"""The page's look."""

CSS = """
* { box-sizing: border-box; print-color-adjust: exact; -webkit-print-color-adjust: exact }
body { margin: 0 auto; max-width: 1060px; padding: 36px 24px 56px; color: #1c2530;
  background: #fff; font: 15px/1.5 system-ui, "Segoe UI", Helvetica, Arial, sans-serif }
h1 { margin: 0; font-size: 30px; line-height: 1.25; letter-spacing: -.02em }
h2 { margin: 44px 0 2px; font-size: 20px; break-after: avoid }
h3 { margin: 18px 0 6px; font-size: 15px; break-after: avoid }
h3, p, .name, figcaption, code { overflow-wrap: anywhere }
p { margin: 4px 0 14px; color: #566270 }
a { color: inherit }
small { color: #566270; font-size: 12px; font-weight: 400 }
code { font: 13px ui-monospace, Menlo, Consolas, monospace; white-space: pre-wrap }
.alert { margin-top: 18px; padding: 10px 14px; border-left: 4px solid #d9772b; color: #1c2530;
  background: #fdf2e7 }
.scroll { overflow-x: auto }
table { width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: 6px 10px; border-bottom: 1px solid #e4e8ec; text-align: right }
td { white-space: nowrap }
tr, figure { break-inside: avoid }
thead th { border-bottom-color: #aab3bd; color: #566270; font-size: 13px; font-weight: 600;
  vertical-align: bottom }
.name { min-width: 110px; max-width: 280px; text-align: left; white-space: normal }
td > small, .name > small { display: block }
.wide { width: 48%; min-width: 260px; padding-block: 0 }
.watch { text-align: left }
.losses a { color: #1d5c94 }
.watch a { font-weight: 600 }
.prose { min-width: 240px; text-align: left; white-space: normal }
.matrix { width: auto; border-collapse: separate; border-spacing: 3px }
.matrix th, .matrix td { border: 0; border-radius: 4px; text-align: center }
.matrix thead .name { min-width: 96px; max-width: 150px }
.matrix tbody th { padding-left: 0; text-align: right }
.matrix td { width: 130px; height: 56px; font-weight: 600 }
.matrix td small { color: #1c2530 }
.style .name { width: 20% }
.style svg { min-width: 56px; margin-top: 2px }
.charts { display: grid; grid-template-columns: repeat(auto-fit, minmax(230px, 1fr));
  gap: 12px }
figure { display: grid; align-content: space-between; margin: 0; padding: 8px 12px;
  border: 1px solid #e4e8ec; border-radius: 6px }
figcaption { margin-bottom: 4px; font-size: 13px }
figcaption small { display: block }
svg { display: block; width: 100%; overflow: visible }
svg text { fill: #566270; font-size: 11px; font-weight: 400; text-anchor: middle }
circle { fill: #1d5c94 }
.grid { stroke: #edf0f3 }
.zero { stroke: #aab3bd }
.span { stroke: #5898d2; stroke-width: 2 }
.mean { stroke: #1c2530; stroke-width: 1.5; stroke-dasharray: 3 2 }
.win { fill: #5898d2 }
.loss { fill: #e68c46 }
.even { fill: #9aa5b1 }
.track { fill: #edf0f3 }
footer p { font-size: 13px }
"""
