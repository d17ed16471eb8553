import type { ComponentType } from "preact";
import { useEffect, useErrorBoundary, useRef } from "preact/hooks";
import type { Permission } from "../../core/keys/permissions.ts";
import { useSession } from "../api/session.tsx";
import { Empty } from "./bits.tsx";
import { shortened } from "./format.ts";
import { Failure } from "./load.tsx";
import { Heading, Masthead } from "./page.tsx";
import { hrefOf, usePlace } from "./router.ts";

export interface Screen {
  /** The first part of its address. The rest is the screen's own, through `usePlace`. */
  path: string;
  title: string;
  group: string;
  needs?: Permission;
  View: ComponentType;
  /** Stands after its title in the menu, such as a count. */
  Mark?: ComponentType;
}

/** The frame of the console and of the operator's pages. The first screen is the one that opens. */
export function AppShell({ name, screens }: { name: string; screens: Screen[] }) {
  const { key, may, signOut } = useSession();
  const { path } = usePlace();
  const allowed = screens.filter(({ needs }) => !needs || may(needs));
  const screen = path[0] ? screens.find((screen) => screen.path === path[0]) : allowed[0];
  const groups = Map.groupBy(allowed, ({ group }) => group);

  const main = useRef<HTMLElement>(null);
  const address = [screen?.path, ...path.slice(1)].join("/");
  const shown = useRef(address);
  useEffect(() => {
    document.title = `${screen?.title ?? "Not found"} · ${name} · Waybill`;
    document.querySelector(".app-nav [aria-current]")?.scrollIntoView({ block: "nearest", inline: "center" });
    if (shown.current === address) return;
    shown.current = address;
    scrollTo(0, 0);
    main.current?.focus({ preventScroll: true });
  }, [address]);

  return (
    <>
      <Masthead />
      <div class="app">
        <nav class="app-nav" aria-label={name}>
          {[...groups].map(([group, members]) => (
            <div key={group}>
              <p class="label">{group}</p>
              {members.map((member) => (
                <a
                  key={member.path}
                  href={hrefOf([member.path])}
                  aria-current={member === screen ? "page" : undefined}
                >
                  {member.title} {member.Mark && <member.Mark />}
                </a>
              ))}
            </div>
          ))}
          <div>
            <p class="label">Signed in</p>
            <p class="app-who">{shortened(key?.name ?? "Operator")}</p>
            <button type="button" class="quiet" onClick={signOut}>
              Sign out
            </button>
          </div>
        </nav>
        <main ref={main} class="app-main stack" tabIndex={-1}>
          <Shown key={screen?.path} screen={screen} isAllowed={allowed.some((one) => one === screen)} />
        </main>
      </div>
    </>
  );
}

function Shown({ screen, isAllowed }: { screen?: Screen; isAllowed: boolean }) {
  const [error, reset] = useErrorBoundary();
  if (screen && isAllowed && !error) return <screen.View />;
  return (
    <>
      <Heading title={screen?.title ?? "Not found"} />
      {error ? <Failure error={error} retry={reset} /> : <WhyNot screen={screen} />}
    </>
  );
}

function WhyNot({ screen }: { screen?: Screen }) {
  const { key, isLeashed } = useSession();
  if (!screen) return <Empty title="There is no such screen">Choose one from the menu.</Empty>;
  if (isLeashed && screen.needs?.startsWith("manage_"))
    return (
      <Empty title="This key can manage nothing">
        It has a rulebook, or is stopped. Sign in with its owner's key.
      </Empty>
    );
  return (
    <Empty title={`This key's ${key?.role ? "role" : "scope"} does not cover it`}>
      Sign in with a key of the account's own, whose scope is account.
    </Empty>
  );
}
