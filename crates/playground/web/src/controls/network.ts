// The network's shape, and how it is trained.

import type { App } from "../app.ts";
import { byId, check, chip, inputsIn, make, onChange } from "../dom.ts";
import { ACTIVATIONS, count, INPUTS, number } from "../format.ts";
import type { Activation, Input, Method, Setup } from "../protocol.ts";

const METHODS: Record<Method, string> = {
  sgd: "SGD",
  momentum: "Momentum",
  rmsProp: "RMSprop",
  adam: "Adam",
  adamW: "AdamW",
};
const NUMBERS = {
  rate: [0.0001, 0.0003, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 100],
  batch: [1, 2, 4, 8, 16, 32, 64, 128, 256, 1024],
  decay: [0, 0.00001, 0.0001, 0.001, 0.01, 0.1, 1],
};

export function networkControls(app: App): void {
  const [inputs, widths] = [byId("inputs"), byId("widths")];
  const change = (edit: (setup: Setup) => void) => app.change(({ setup }) => edit(setup));
  inputs.append(
    ...Object.entries(INPUTS).map(([key, name]) => chip("checkbox", "input", key, name)),
  );
  onChange(inputs, (toggled) =>
    change(({ design }) => {
      const isOn = (input: Input) => design.inputs.includes(input) !== (input === toggled);
      design.inputs = (Object.keys(INPUTS) as Input[]).filter(isOn);
    }),
  );
  byId("add-layer").onclick = () =>
    change(({ design }) => design.hidden.push(design.hidden.at(-1) ?? 4));
  byId("remove-layer").onclick = () => change(({ design }) => design.hidden.pop());

  const [activation, optimizer] = [menu("activation", ACTIVATIONS), menu("optimizer", METHODS)];
  onChange(activation, (key) => change(({ design }) => (design.activation = key as Activation)));
  onChange(optimizer, (key) => change(({ training }) => (training.optimizer = key as Method)));
  for (const key of ["rate", "batch", "decay"] as const) {
    const select = byId(key, HTMLSelectElement);
    const write = key === "batch" ? count : number;
    select.append(...NUMBERS[key].map((value) => new Option(write(value), `${value}`)));
    onChange(select, (value) => change(({ training }) => (training[key] = Number(value))));
    app.on("setup", () => {
      // A link may hold a value that the menu lacks.
      const value = app.state.setup.training[key];
      select.value = `${value}`;
      if (select.selectedIndex < 0) select.add(new Option(write(value), `${value}`, false, true));
    });
  }

  app.on("setup", () => {
    const { design, training } = app.state.setup;
    check(inputs, ...design.inputs);
    activation.value = design.activation;
    optimizer.value = training.optimizer;
    byId("remove-layer", HTMLButtonElement).disabled = design.hidden.length === 0;
    while (widths.children.length > design.hidden.length) widths.lastElementChild?.remove();
    design.hidden.forEach((units, layer) => {
      const box = inputsIn(widths)[layer] ?? widths.appendChild(widthBox(app, layer));
      box.valueAsNumber = units;
    });
  });
  app.on("frame", () => {
    const failed = Boolean(app.frame?.progress.failure);
    byId("rate").ariaInvalid = `${failed}`;
    byId("rate-note").hidden = !failed;
  });
}

function menu(id: string, names: Record<string, string>): HTMLSelectElement {
  const select = byId(id, HTMLSelectElement);
  select.append(...Object.entries(names).map(([key, name]) => new Option(name, key)));
  return select;
}

function widthBox(app: App, layer: number): HTMLInputElement {
  const box = make("input", {
    type: "number",
    min: "1",
    ariaLabel: `Neurons in layer ${layer + 1}`,
  });
  box.onchange = () => {
    const { value } = box;
    app.change(({ setup }) => {
      if (!/^\d{1,9}$/.test(value)) {
        throw new Error(
          `layer ${layer + 1} cannot have “${value}” neurons; give a small whole number`,
        );
      }
      setup.design.hidden.fill(Number(value), layer, layer + 1);
    });
  };
  return box;
}
