import { useEffect, useState } from "preact/hooks";

/** The shell opens without a network, where even the sign-in form cannot work. */
export function OfflineNotice() {
  const [isOnline, setOnline] = useState(navigator.onLine);
  useEffect(() => {
    for (const type of ["online", "offline"]) addEventListener(type, () => setOnline(navigator.onLine));
  }, []);
  if (isOnline) return null;
  return (
    <p class="note warn chat-offline" role="status">
      You are offline, so the gateway cannot be reached.
    </p>
  );
}
