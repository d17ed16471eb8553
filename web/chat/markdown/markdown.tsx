import type { MarkedToken, Token, Tokens } from "marked";
import { type ComponentChildren, h } from "preact";
import { useMemo } from "preact/hooks";
import { Code } from "../../ui/code.tsx";
import { blocksOf, GrowingText } from "./blocks.ts";
import "./markdown.css";
import { safeHref, withoutEntities } from "./text.ts";

/** Every row is filled out to the header's width, so a short text could make a great many cells. */
const MAX_COLUMNS = 100;

/** Preact skips a node that it has drawn before, so a block that has not changed costs nothing. */
const drawn = new WeakMap<Token, ComponentChildren>();

export function Markdown({ text, isGrowing = false }: { text: string; isGrowing?: boolean }) {
  const growing = useMemo(() => new GrowingText(), [isGrowing]);
  return useMemo(() => {
    // At its end a text is read whole, since a link may be defined below its use.
    const blocks = isGrowing ? growing.blocksOf(text) : blocksOf(text);
    for (const block of blocks) if (!drawn.has(block)) drawn.set(block, nodeOf(block));
    return <div class="chat-prose">{blocks.map((block) => drawn.get(block))}</div>;
  }, [text, growing]);
}

const nodesOf = (tokens: Token[]): ComponentChildren => tokens.map(nodeOf);
const literal = ({ raw }: Token) => <span class="chat-literal">{raw}</span>;

function nodeOf(given: Token): ComponentChildren {
  const token = given as MarkedToken;
  switch (token.type) {
    case "space":
    case "def":
      return null;
    case "paragraph":
      return <p>{nodesOf(token.tokens)}</p>;
    case "heading":
      // The page has the first level.
      return h(`h${Math.min(token.depth + 1, 6)}`, null, nodesOf(token.tokens));
    case "blockquote":
    case "strong":
    case "em":
    case "del":
      return h(token.type, null, nodesOf(token.tokens));
    case "hr":
    case "br":
      return h(token.type, null);
    case "code":
      return <Code label={token.lang?.split(/\s/)[0]?.slice(0, 24) || "Code"} text={token.text} />;
    case "codespan":
      return <code>{token.text}</code>;
    case "list":
      return listOf(token);
    case "checkbox":
      return token.checked ? "☑ " : "☐ ";
    case "table":
      return token.header.length > MAX_COLUMNS ? literal(token) : tableOf(token);
    case "link":
      return linkOf(token, nodesOf(token.tokens));
    case "image":
      return linkOf(token, `Image: ${token.text || token.href}`);
    case "text":
      return token.tokens ? nodesOf(token.tokens) : withoutEntities(token.raw);
    case "escape":
      return token.text;
    default:
      return literal(token);
  }
}

function linkOf({ href, raw }: Tokens.Link | Tokens.Image, words: ComponentChildren) {
  const safe = safeHref(withoutEntities(href));
  if (!safe) return raw;
  return (
    <a href={safe} title={safe} target="_blank" rel="noopener noreferrer">
      {words}
    </a>
  );
}

function listOf({ ordered, start, items }: Tokens.List) {
  const entries = items.map(({ tokens }, index) => <li key={index}>{nodesOf(tokens)}</li>);
  return ordered ? <ol start={Number(start)}>{entries}</ol> : <ul>{entries}</ul>;
}

function tableOf({ header, rows }: Tokens.Table) {
  const rowOf = (cells: Tokens.TableCell[]) =>
    h(
      "tr",
      null,
      cells.map(({ header, align, tokens }) =>
        h(header ? "th" : "td", { "data-align": align }, nodesOf(tokens)),
      ),
    );
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it
    <div class="chat-table" tabIndex={0}>
      <table>
        <thead>{rowOf(header)}</thead>
        <tbody>{rows.map(rowOf)}</tbody>
      </table>
    </div>
  );
}
