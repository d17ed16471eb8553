import { useState } from "preact/hooks";
import { Field } from "../ui/form.tsx";
import { providerOf, useInstalled } from "./providers.ts";
import { connect } from "./wallet.ts";

/** For a form that needs the browser's wallet. `field` asks which, if there are several. */
export function useBrowserWallet() {
  const installed = useInstalled();
  const [chosen, choose] = useState(0);
  const field = installed.length > 1 && (
    <Field label="Browser wallet">
      <select value={chosen} onChange={(event) => choose(Number(event.currentTarget.value))}>
        {installed.map(({ name }, index) => (
          <option key={index} value={index}>
            {name}
          </option>
        ))}
      </select>
    </Field>
  );
  return { field, connect: () => connect(providerOf(installed[chosen])) };
}
