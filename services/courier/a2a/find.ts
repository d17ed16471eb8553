import { ListTasksRequest, type Task } from "@a2a-js/sdk";
import type { Client } from "@a2a-js/sdk/client";
import { A2AError } from "@a2a-js/sdk/errors";
import type { Assignment } from "../agent.ts";
import type { Line } from "./connect.ts";

const PAGE_SIZE = 25;
const MAX_PAGES = 8;
/** With any other answer, the list will be no easier to get or to read later. */
const PASSING = [null, 408, 429, 502, 503, 504];
/** Unasked, an A2A 0.3 agent may give no history, which is where it shows what messages it has. */
const HISTORY_LENGTH = 1000;

export const readTask = (client: Client, id: string) =>
  client.getTask({ id, tenant: "", historyLength: HISTORY_LENGTH });

/**
 * The task that a message began, if the answer to its sending was lost. `absent` takes a whole list
 * that shows messages: A2A 0.3 has no list, and an agent that answers without tasks has an empty one.
 */
export async function findTask(
  { client, lastStatus }: Line,
  { messageId, contextId }: Pick<Assignment, "messageId" | "contextId">,
): Promise<Task | "absent" | "unknown"> {
  let [pageToken, showsMessages] = ["", false];
  for (let page = 0; page < MAX_PAGES; page++) {
    const request = ListTasksRequest.fromJSON({
      contextId,
      pageSize: PAGE_SIZE,
      pageToken,
      historyLength: HISTORY_LENGTH,
    });
    const listing = await client.listTasks(request).catch((error) => {
      if (error instanceof A2AError || !PASSING.includes(lastStatus())) return null;
      throw error;
    });
    if (!listing) return "unknown";
    const found = listing.tasks.find(({ history }) =>
      history.some((message) => message.messageId === messageId),
    );
    if (found) return found;
    showsMessages ||= listing.tasks.some(({ history }) => history.length > 0);
    pageToken = listing.nextPageToken;
    if (!pageToken) return showsMessages ? "absent" : "unknown";
  }
  return "unknown";
}
