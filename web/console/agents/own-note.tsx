import { useSession } from "../../api/session.tsx";
import { hrefOf } from "../../ui/router.ts";

/** Says why the console offers less than the key's scope suggests, or shows another key's figures. */
export function OwnAgentNote() {
  const { key, isLeashed } = useSession();
  if (key?.parent)
    return (
      <div class="note info">
        <p>You are signed in with a session, which can only call. “Budget left” is its agent's.</p>
        <a href={hrefOf(["agents", "me"], { tab: "sessions" })}>The session's own budget</a>
      </div>
    );
  if (!isLeashed) return null;
  return (
    <div class="note info">
      <p>This key has a rulebook or is stopped, so it can manage nothing.</p>
      <a href={hrefOf(["agents", "me"])}>Its rules</a>
    </div>
  );
}
