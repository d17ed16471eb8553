// Each post has a mark, which is its id in the outbox and is hidden in the message. That is how one is
// found again after a crash, and how a model's earlier answers are told from the courier's notices.

/** A turn has one leg, and one more after each pause. */
export const legMark = (turnId: string, leg: number) => `${turnId}/answer/${leg}/`;

export const promptMark = (interactionId: string) => `${interactionId}/prompt`;

export function turnOfMark(mark: string): string | null {
  const [turnId = "", kind] = mark.split("/");
  return kind === "answer" ? turnId : null;
}
