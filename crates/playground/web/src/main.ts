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
import { byId, reasonOf, say } from "./dom.ts";
import { Engine } from "./engine.ts";
import { OwnPoints } from "./own.ts";
import { dark } from "./paint.ts";
import { curvesView } from "./views/curves.ts";
import { diagramView } from "./views/diagram.ts";
import { planeView } from "./views/plane.ts";
import { probeView } from "./views/probe.ts";
import { ruleView } from "./views/rule.ts";
import { unfoldingView } from "./views/unfolding.ts";
import { verdictView } from "./views/verdict.ts";

async function main(): Promise<void> {
  const [engine] = await Promise.all([Engine.start(), document.fonts.load("1em Inter")]);
  const { setup, view } = FIRST_LESSON;
  const app = new App(engine, setup, await engine.ask("configure", { setup, restart: [] }), view);
  const own = new OwnPoints(app);

  transportControls(app);
  // The header's buttons come after this wait, or the first lesson would undo an early click.
  await dataControls(app, own);
  lessonControls(app);
  networkControls(app);
  takeAwayControls(app);
  drawingControls(app, own);
  fileControls(app, own);
  const views = [planeView, ruleView, verdictView, diagramView, curvesView, unfoldingView];
  for (const view of [...views, probeView]) view(app);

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
  app.show(view);
  await followLinks(app, own);
}

byId("dismiss").onclick = () => say("");
main().catch((error) => {
  say(`the page could not start: ${reasonOf(error)}. It needs a browser from 2023 or later`);
});
