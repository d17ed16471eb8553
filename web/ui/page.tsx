import { type ComponentChildren, render, type VNode } from "preact";
import "../styles/index.css";

const LINKS = {
  "/models": "Models",
  "/docs": "API",
  "/verify": "Verify",
  "/keep": "What we keep",
  "/chat": "Chat",
  "/console": "Console",
};

export function mount(page: VNode, id = "app"): void {
  const place = document.getElementById(id);
  if (place) render(page, place);
}

export function Masthead() {
  return (
    <header class="masthead">
      {/* A link to #main would be taken for a change of screen. */}
      <button type="button" class="skip" onClick={() => document.querySelector("main")?.focus()}>
        Skip to the content
      </button>
      <a class="brand" href="/">
        <img src="/icon.svg" alt="" width="26" height="26" />
        Waybill
      </a>
      <nav aria-label="Site">
        {Object.entries(LINKS).map(([href, title]) => (
          <a key={href} href={href} aria-current={location.pathname === href ? "page" : undefined}>
            {title}
          </a>
        ))}
      </nav>
    </header>
  );
}

export function Footer() {
  return (
    <footer class="footer">
      <span>Waybill keeps the paperwork, and not the contents.</span>
      <nav aria-label="More">
        <a href="/status">Status</a>
        <a href="/openapi.json">OpenAPI</a>
        <a href="/.well-known/jwks.json">Signing keys</a>
        <a href="/tlog/checkpoint">The log</a>
        <a href="/operator">Operator</a>
      </nav>
    </footer>
  );
}

/** The frame of a public page. */
export function Page({ children }: { children: ComponentChildren }) {
  return (
    <>
      <Masthead />
      <main class="page" tabIndex={-1}>
        {children}
      </main>
      <Footer />
    </>
  );
}

/** The top of a page or screen. Its children are its main actions. */
export function Heading(props: { title: string; lead?: ComponentChildren; children?: ComponentChildren }) {
  return (
    <header class="heading">
      <div>
        <h1>{props.title}</h1>
        {props.lead && <p class="faint">{props.lead}</p>}
      </div>
      {props.children && <div class="row">{props.children}</div>}
    </header>
  );
}
