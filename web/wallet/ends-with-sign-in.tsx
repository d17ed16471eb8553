import { useSession } from "../api/session.tsx";

/** A wallet's sign-in has no member behind it, so what stands on its authority ends with it. */
export function EndsWithSignIn({ what }: { what: string }) {
  const { key } = useSession();
  if (!key?.browser || key.member_id) return null;
  return (
    <p class="note warn">
      {what} stops working when this wallet's sign-in ends: when you sign out, or within 12 hours. For one
      that lasts, make a key of scope account under Keys, and sign in with that.
    </p>
  );
}
