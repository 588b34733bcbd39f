// Starts the worker, and joins the controls and the views to the state.

import { App } from "./app.ts";
import { dataControls } from "./controls/data.ts";
import { drawingControls } from "./controls/drawing.ts";
import { fileControls } from "./controls/file.ts";
import { FIRST_LESSON, lessonControls } from "./controls/lessons.ts";
import { followLinks } from "./controls/link.ts";
import { networkControls } from "./controls/network.ts";
import { takeAwayControls } from "./controls/takeaway.ts";
import { transportControls } from "./controls/transport.ts";
import { undoControls } from "./controls/undo.ts";
import { byId, reasonOf, say } from "./dom.ts";
import { Engine } from "./engine.ts";
import { kept } from "./history.ts";
import { dark } from "./paint.ts";
import { firstState } from "./state.ts";
import { curvesView } from "./views/curves.ts";
import { descentView } from "./views/descent.ts";
import { diagramView } from "./views/diagram.ts";
import { planeView } from "./views/plane.ts";
import { probeView } from "./views/probe.ts";
import { ruleView } from "./views/rule.ts";
import { unfoldingView } from "./views/unfolding.ts";
import { verdictView } from "./views/verdict.ts";

async function main(): Promise<void> {
  const [engine] = await Promise.all([Engine.start(), document.fonts.load("1em Inter")]);
  const app = new App(engine, firstState(FIRST_LESSON.view, FIRST_LESSON.setup));

  // This comes first, since a canvas has no size to be drawn at until its card is shown.
  app.on("setup", () => {
    document.body.dataset.view = app.state.view;
    document.body.classList.toggle("unready", !app.ready);
  });
  // The header's buttons come after this wait, so that no click can come before the start.
  await dataControls(app);
  const controls = [lessonControls, transportControls, networkControls, drawingControls];
  for (const join of [...controls, fileControls, undoControls, takeAwayControls]) join(app);
  const views = [planeView, ruleView, verdictView, diagramView, curvesView, unfoldingView];
  for (const join of [...views, probeView, descentView]) join(app);

  const repaint = () => {
    app.emit("setup");
    app.emit("frame");
  };
  dark.addEventListener("change", repaint);
  // A phone changes its height as it scrolls, and nothing depends on that.
  let width = innerWidth;
  addEventListener("resize", () => {
    if (width !== innerWidth) repaint();
    width = innerWidth;
  });
  const earlier = kept();
  // A page that has just come up is one to scroll, not to draw on.
  app.start(earlier && { ...earlier, state: { ...earlier.state, tool: "select" } });
  followLinks(app);
}

byId("dismiss").onclick = () => say("");
main().catch((error) => {
  say(`the page could not start: ${reasonOf(error)}. It needs a browser from 2023 or later`);
});
