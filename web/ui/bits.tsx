import type { ComponentChildren } from "preact";
import { useId } from "preact/hooks";

export type Tone = "good" | "warn" | "bad" | "info" | "plain";

export function Badge({ tone = "plain", children }: { tone?: Tone; children: ComponentChildren }) {
  return <span class={`badge ${tone}`}>{children}</span>;
}

/** What stands where a list has nothing in it. It says how something gets there. */
export function Empty(props: { title: string; action?: ComponentChildren; children?: ComponentChildren }) {
  return (
    <div class="empty">
      <strong>{props.title}</strong>
      {props.children && <p>{props.children}</p>}
      {props.action}
    </div>
  );
}

/** One figure. Several go in a `div.stats`. */
export function Stat(props: { label: string; note?: ComponentChildren; children: ComponentChildren }) {
  return (
    <div class="card stat">
      <span class="label">{props.label}</span>
      <strong>{props.children}</strong>
      {props.note && <small>{props.note}</small>}
    </div>
  );
}

/** Names and their values. One that is null, undefined or false is left out. */
export function Facts({ of }: { of: Record<string, ComponentChildren> }) {
  const given = Object.entries(of).filter(
    ([, value]) => value !== null && value !== undefined && value !== false,
  );
  return (
    <dl class="facts">
      {given.map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

/** A titled part of a screen. */
export function Section(props: { title: string; actions?: ComponentChildren; children: ComponentChildren }) {
  return (
    <section class="section">
      <header>
        <h2>{props.title}</h2>
        {props.actions && <div class="row">{props.actions}</div>}
      </header>
      {props.children}
    </section>
  );
}

/** A choice of a few, as one row of radio buttons. */
export function Choice<Value extends string>(props: {
  label: string;
  options: Record<Value, string>;
  value: NoInfer<Value>;
  onChange(value: NoInfer<Value>): void;
}) {
  const name = useId();
  return (
    <fieldset class="choice" aria-label={props.label}>
      {(Object.keys(props.options) as Value[]).map((value) => (
        <label key={value}>
          <input
            type="radio"
            name={name}
            checked={value === props.value}
            onChange={() => props.onChange(value)}
          />
          {props.options[value]}
        </label>
      ))}
    </fieldset>
  );
}
