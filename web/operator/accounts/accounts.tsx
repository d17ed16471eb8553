import { useState } from "preact/hooks";
import type { ItemOf } from "../../api/client.ts";
import { useSession } from "../../api/session.tsx";
import { Empty } from "../../ui/bits.tsx";
import { Field, Form, textOf } from "../../ui/form.tsx";
import { moment, usd } from "../../ui/format.ts";
import { Loaded, Pager, usePaged } from "../../ui/load.tsx";
import { NewSecret } from "../../ui/new-secret.tsx";
import { Heading } from "../../ui/page.tsx";
import { go, hrefOf, usePlace } from "../../ui/router.ts";
import { Table } from "../../ui/table.tsx";
import { AccountPage } from "./account-page.tsx";

const PAGE_SIZE = 50;

export function Accounts() {
  const [, id] = usePlace().path;
  return id ? <AccountPage key={id} id={id} /> : <AccountList />;
}

function AccountList() {
  const { api } = useSession();
  const accounts = usePaged((cursor, signal) =>
    api("GET /admin/accounts", { query: { cursor, limit: PAGE_SIZE }, signal }),
  );
  const [isOpening, setOpening] = useState(false);

  async function open(fields: FormData) {
    const body = {
      name: textOf(fields, "name") || undefined,
      credit_usd: textOf(fields, "credit") || undefined,
    };
    return (await api("POST /admin/accounts", { body })).key;
  }
  function close() {
    setOpening(false);
    accounts.reload();
  }

  return (
    <>
      <Heading title="Accounts" lead="Each has a prepaid balance, and keys that its owner manages.">
        <button type="button" class="primary" onClick={() => setOpening(true)}>
          Open an account
        </button>
      </Heading>
      <Loaded from={accounts}>
        {(rows) => (
          <Table
            label="Accounts"
            rows={rows}
            keyOf={({ account_id }) => account_id}
            empty={
              <Empty title="No account yet">
                Open one, and give its key to whoever will call the models.
              </Empty>
            }
            columns={[
              { title: "Account", cell: nameOf },
              { title: "Opened", cell: ({ created_at }) => moment(created_at) },
              { title: "Balance", kind: "number", cell: ({ balance_usd }) => usd(balance_usd) },
            ]}
          />
        )}
      </Loaded>
      <Pager of={accounts} />
      {(accounts.older || accounts.newer) && (
        <Form submit="Go to it" onSubmit={(fields) => go(hrefOf(["accounts", textOf(fields, "id")]))}>
          <Field label="An account's id">
            <input name="id" required spellcheck={false} />
          </Field>
        </Form>
      )}
      {isOpening && (
        <NewSecret
          title="Open an account"
          submit="Open it"
          label="Its management key"
          make={open}
          onClose={close}
        >
          <Field label="Name" hint="For your own list.">
            <input name="name" maxLength={100} />
          </Field>
          <Field label="Credit, in dollars">
            <input name="credit" inputMode="decimal" placeholder="0" />
          </Field>
        </NewSecret>
      )}
    </>
  );
}

function nameOf({ account_id, name }: ItemOf<"GET /admin/accounts">) {
  return (
    <>
      <a href={hrefOf(["accounts", account_id])}>{name ?? account_id}</a>
      {name && <small>{account_id}</small>}
    </>
  );
}
