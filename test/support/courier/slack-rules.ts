// What Slack refuses in a message, from its references for Block Kit and `chat.*`.

const isText = (object, most, types = ["plain_text", "mrkdwn"]) =>
  types.includes(object?.type) &&
  typeof object.text === "string" &&
  object.text.length > 0 &&
  object.text.length <= most;
const isPlain = (object, most) => isText(object, most, ["plain_text"]);
const isUnique = (values) => new Set(values).size === values.length;
const isList = (list, most) => Array.isArray(list) && list.length > 0 && list.length <= most;

const isButton = ({ type, text, action_id, value = "", style }) =>
  type === "button" &&
  isPlain(text, 75) &&
  action_id.length <= 255 &&
  value.length <= 2000 &&
  [undefined, "primary", "danger"].includes(style);

const isControl = ({ type, options }) =>
  type === "plain_text_input" ||
  (["static_select", "multi_static_select"].includes(type) &&
    isList(options, 100) &&
    options.every(({ text, value }) => isPlain(text, 75) && value.length <= 150));

const BLOCKS = {
  section: ({ text }) => isText(text, 3000),
  context: ({ elements }) => isList(elements, 10) && elements.every((element) => isText(element, 3000)),
  actions: ({ elements }) =>
    isList(elements, 25) && elements.every(isButton) && isUnique(elements.map(({ action_id }) => action_id)),
  input: ({ label, element }) => isPlain(label, 2000) && isControl(element),
};

/** Slack's error code, or null. */
export function faultInMessage({ text, blocks = [] }, isEdit) {
  if (!text && blocks.length === 0) return "no_text";
  if (isEdit && Buffer.byteLength(text ?? "") > 4000) return "msg_too_long";
  const ids = blocks.flatMap(({ block_id }) => block_id ?? []);
  const areValid = blocks.length <= 50 && blocks.every((block) => BLOCKS[block.type]?.(block));
  if (!areValid || !isUnique(ids) || ids.some((id) => id.length > 255)) return "invalid_blocks";
  const texts = blocks.map((block) => block.text?.text ?? "");
  return texts.join("").length > 12_000 ? "msg_blocks_too_long" : null;
}

/** Whom a message would notify. Markup that is not `verbatim` has its bare names linked. */
export function pingsIn({ text = "", blocks = [], link_names, parse }) {
  const parts = blocks
    .flatMap((block) => [block.text, ...(block.elements ?? [])])
    .filter((part) => part?.type === "mrkdwn");
  return [{ text, verbatim: !link_names && parse !== "full" }, ...parts].flatMap(({ text, verbatim }) => [
    ...(text.match(/<[!@][^>]*>/g) ?? []),
    ...(verbatim ? [] : (text.match(/@\w+/g) ?? [])),
  ]);
}
