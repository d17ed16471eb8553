import { useEffect, useRef, useState } from "preact/hooks";
import type { Verdict } from "../../core/proofs/report.ts";
import { Empty } from "../ui/bits.tsx";
import { filesOf } from "../ui/fields.tsx";
import { Field, Form, textOf } from "../ui/form.tsx";
import { plural } from "../ui/format.ts";
import { Heading, mount, Page } from "../ui/page.tsx";
import { Steps } from "../ui/steps.tsx";
import "./verify.css";

/** From a link such as /verify#receipt=eyJ…, which no server sees. */
const LINKED = new URLSearchParams(location.hash.slice(1)).get("receipt") ?? "";

function Verify() {
  const [verdict, setVerdict] = useState<Verdict | null>(null);
  const card = useRef<HTMLDivElement>(null);
  const outcome = useRef<HTMLElement>(null);
  // A verdict must never stand beside other input than its own.
  const edits = useRef(0);
  function forget() {
    edits.current++;
    setVerdict(null);
  }
  async function submit(fields: FormData) {
    forget();
    const before = edits.current;
    const { check } = await import("./check.ts");
    const reached = await check({
      pasted: textOf(fields, "pasted"),
      files: filesOf(fields, "files"),
      request: filesOf(fields, "request")[0],
      response: filesOf(fields, "response")[0],
      salt: textOf(fields, "salt"),
    });
    if (edits.current === before) setVerdict(reached);
  }
  useEffect(() => void (LINKED && card.current?.querySelector("form")?.requestSubmit()), []);
  useEffect(() => void (verdict && outcome.current?.scrollIntoView({ block: "nearest" })), [verdict]);

  return (
    <Page>
      <Heading
        title="Verify"
        lead="Check a receipt, a statement or a proof pack against this gateway's keys and its public log. The checks run in your browser."
      />
      <div class="columns">
        <div class="card" ref={card} onInput={forget}>
          <Form submit="Verify" onSubmit={submit}>
            <Inputs />
          </Form>
        </div>
        <section class="stack" ref={outcome} aria-label="Result" aria-live="polite">
          {verdict ? (
            <Outcome {...verdict} />
          ) : (
            <Empty title="Each step will show here">
              A reply carries its receipt in the X-Receipt header, and the console has one for every call.
            </Empty>
          )}
          <p class="faint small">
            Only a receipt is sent, to fetch its place in the log. Your files, prompts and answers stay here.
            This page comes from the gateway that it checks: to rely on nothing of ours, run{" "}
            <code>waybill verify</code> with keys that you saved earlier.
          </p>
        </section>
      </div>
    </Page>
  );
}

function Inputs() {
  return (
    <>
      <Field label="Paste a receipt or a pack">
        <textarea
          class="verify-pasted"
          name="pasted"
          rows={7}
          placeholder="eyJhbGciOiJFZERTQSIs…"
          spellcheck={false}
          defaultValue={LINKED}
        />
      </Field>
      <Field
        label="Or choose files"
        hint="A saved receipt, a statement, or all the parts of a pack, with or without its statement."
      >
        <input name="files" type="file" multiple />
      </Field>
      <details>
        <summary class="small">Also check which request and reply it is for</summary>
        <div class="form verify-bodies">
          <Field label="Request" hint="Its body, exactly as it was sent.">
            <input name="request" type="file" />
          </Field>
          <Field
            label="Reply"
            hint="Its body, or all that curl -i saved, which has the receipt and the salt too."
          >
            <input name="response" type="file" />
          </Field>
          <Field label="Salt" hint="From the reply's X-Receipt-Salt header.">
            <input name="salt" autocomplete="off" spellcheck={false} />
          </Field>
        </div>
      </details>
    </>
  );
}

function Outcome({ ok, steps }: Verdict) {
  const open = steps.filter(({ status }) => status === "not_proved").length;
  return (
    <div class="card stack">
      <div class={`note ${ok ? "good" : "bad"}`}>
        <h2>{ok ? "It holds" : "It does not hold"}</h2>
        <p>
          {ok
            ? `${plural(steps.length - open, "step")} proved, ${open} left open`
            : "The last step says why."}
        </p>
      </div>
      <Steps steps={steps} />
    </div>
  );
}

// A second link that is opened in this tab changes only the fragment, and must not get the first one's verdict.
addEventListener("hashchange", () => location.reload());
mount(<Verify />);
