import { randomUUID } from "node:crypto";
import { AgentCard, Message, Task, TaskArtifactUpdateEvent, TaskStatusUpdateEvent } from "@a2a-js/sdk";
import * as current from "@a2a-js/sdk/server";
import * as currentHttp from "@a2a-js/sdk/server/express";
import * as legacy from "a2a-sdk-v03/server";
import * as legacyHttp from "a2a-sdk-v03/server/express";
import express from "express";
import { listen } from "../../../cli/local/http.ts";

export const AGENT_TOKEN = "agent-token-0123456789abcdef";
const HITL = "https://kagent.dev/extensions/hitl/v1";

const CARD = {
  name: "Investigator",
  description: "A scripted agent.",
  version: "1",
  capabilities: { streaming: true, extensions: [{ uri: HITL }] },
  defaultInputModes: ["text/plain"],
  defaultOutputModes: ["text/plain"],
  skills: [],
};

const VERSIONS = {
  "1.0": {
    server: current,
    http: currentHttp,
    card: (url, protocolBinding) =>
      AgentCard.fromJSON({
        ...CARD,
        supportedInterfaces: [{ url, protocolBinding, protocolVersion: "1.0" }],
      }),
    state: (name) => `TASK_STATE_${name.toUpperCase().replace("-", "_")}`,
    role: "ROLE_AGENT",
    part: (part) => part,
    textOf: ({ content }) => content.value,
    event(kind, json) {
      const codecs = {
        task: Task,
        message: Message,
        statusUpdate: TaskStatusUpdateEvent,
        artifactUpdate: TaskArtifactUpdateEvent,
      };
      return { kind, data: codecs[kind].fromJSON(json) };
    },
  },
  "0.3": {
    server: legacy,
    http: legacyHttp,
    card: (url, preferredTransport) => ({ ...CARD, url, preferredTransport, protocolVersion: "0.3.0" }),
    state: (name) => name,
    role: "agent",
    part: (part) => ({ kind: "text" in part ? "text" : "data", ...part }),
    textOf: ({ text }) => text,
    event: (kind, json) => ({ ...json, kind: kind.replace("Update", "-update") }),
  },
};

/**
 * The official SDK's server around a script. `agent.script(turn)` is run for each message. A task that
 * it leaves neither paused nor ended is completed.
 */
export async function startAgent({ version = "1.0", transport = "JSONRPC", script } = {}) {
  const wire = VERSIONS[version];
  const agent = {
    script: script ?? ((turn) => turn.write(`You said: ${turn.text}`)),
    /** Every message that has reached the script. */
    received: [],
    cancelled: [],
    running: 0,
    mostAtOnce: 0,
    /** Express middleware that sees each request first. */
    intercept: null,
  };
  const contexts = new Map();

  function turnOf({ userMessage, taskId, contextId, task }, bus) {
    const ids = { taskId, contextId };
    const message = (parts, more) => ({
      kind: "message",
      messageId: randomUUID(),
      role: wire.role,
      parts: parts.map(wire.part),
      ...more,
    });
    const artifactId = randomUUID();
    let [isBegun, hasWritten] = [false, false];
    const turn = {
      ...ids,
      messageId: userMessage.messageId,
      text: userMessage.parts.map(wire.textOf).join(""),
      hitl: userMessage.extensions?.includes(HITL) ? userMessage.metadata[HITL] : undefined,
      isAnswer: Boolean(task),
      isOver: false,
      begin() {
        if (isBegun) return;
        isBegun = true;
        const fresh = { id: taskId, contextId, status: { state: wire.state("submitted") } };
        const again = version === "1.0" ? { kind: "task", data: task } : task;
        bus.publish(task ? again : wire.event("task", fresh));
        turn.move("working");
      },
      move(state, parts, more) {
        if (turn.isOver) return;
        turn.begin();
        turn.isOver = state !== "working";
        const status = {
          state: wire.state(state),
          timestamp: new Date().toISOString(),
          message: parts && message(parts, { ...ids, ...more }),
        };
        bus.publish(wire.event("statusUpdate", { ...ids, status, final: turn.isOver }));
      },
      write(text) {
        if (turn.isOver) return;
        turn.begin();
        bus.publish(
          wire.event("artifactUpdate", {
            ...ids,
            append: hasWritten,
            artifact: { artifactId, parts: [wire.part({ text })] },
          }),
        );
        hasWritten = true;
      },
      ask: (text, request) =>
        turn.move(
          "input-required",
          [{ text }],
          request && { extensions: [HITL], metadata: { [HITL]: request } },
        ),
      /** Answers with a message, and no task. */
      reply(text) {
        turn.isOver = true;
        bus.publish(wire.event("message", message([{ text }], { contextId })));
      },
    };
    return turn;
  }

  const executor = {
    async execute(request, bus) {
      const turn = turnOf(request, bus);
      contexts.set(turn.taskId, turn);
      agent.received.push(turn);
      agent.mostAtOnce = Math.max(agent.mostAtOnce, ++agent.running);
      await agent.script(turn);
      agent.running--;
      turn.move("completed");
    },
    async cancelTask(taskId, bus) {
      const turn = contexts.get(taskId);
      turn.isOver = true;
      const status = { state: wire.state("canceled") };
      bus.publish(wire.event("statusUpdate", { taskId, contextId: turn.contextId, status, final: true }));
    },
  };

  const app = express();
  const listener = await listen(app);
  const tasks = new wire.server.InMemoryTaskStore();
  // As behind a proxy, the card has an address that only the agent's own network knows.
  const requestHandler = new wire.server.DefaultRequestHandler(
    wire.card("http://agent.invalid/agents/one/a2a", transport),
    tasks,
    executor,
  );
  const cancelTask = requestHandler.cancelTask.bind(requestHandler);
  requestHandler.cancelTask = (params, context) => {
    agent.cancelled.push(params.id);
    return cancelTask(params, context);
  };
  const { agentCardHandler, jsonRpcHandler, restHandler, UserBuilder } = wire.http;
  app.use(express.json({ limit: "5mb", type: ["application/json", "application/a2a+json"] }));
  app.use((request, response, next) => (agent.intercept ? agent.intercept(request, response, next) : next()));
  app.use("/agents/one/.well-known/agent-card.json", agentCardHandler({ agentCardProvider: requestHandler }));
  app.use(({ headers }, response, next) =>
    headers.authorization === `Bearer ${AGENT_TOKEN}` ? next() : response.sendStatus(401),
  );
  const handler = transport === "JSONRPC" ? jsonRpcHandler : restHandler;
  app.use("/agents/one/a2a", handler({ requestHandler, userBuilder: UserBuilder.noAuthentication }));
  const url = `${listener.url}/agents/one`;
  return Object.assign(agent, { url, spec: { kind: "a2a", url, token: AGENT_TOKEN }, close: listener.close });
}
