CREATE TABLE "chain_cursors" (
	"scope" text PRIMARY KEY NOT NULL,
	"turn" bigint DEFAULT 0 NOT NULL,
	"start_block" bigint NOT NULL,
	"opening_pico" numeric(38, 0) NOT NULL,
	"block" bigint NOT NULL,
	"block_hash" text NOT NULL,
	"head_block" bigint NOT NULL,
	"head_pico" numeric(38, 0),
	"checked_at" timestamp with time zone NOT NULL
);
--> statement-breakpoint
CREATE TABLE "transactions" (
	"id" text PRIMARY KEY NOT NULL,
	"chain_id" bigint,
	"sender" text,
	"nonce" bigint,
	"hash" text,
	"signed" text,
	"status" text NOT NULL,
	"created_at" timestamp with time zone NOT NULL
);
--> statement-breakpoint
CREATE TABLE "transfers" (
	"id" text PRIMARY KEY NOT NULL,
	"scope" text NOT NULL,
	"direction" text NOT NULL,
	"wallet" text NOT NULL,
	"amount_pico" numeric(38, 0) NOT NULL,
	"tx_hash" text NOT NULL,
	"log_index" bigint NOT NULL,
	"block" bigint NOT NULL,
	"block_hash" text NOT NULL,
	"status" text NOT NULL
);
--> statement-breakpoint
CREATE TABLE "listings" (
	"id" text PRIMARY KEY NOT NULL,
	"scope" text NOT NULL,
	"pay_to" text NOT NULL,
	"resource" text NOT NULL,
	"price_pico" numeric(38, 0) NOT NULL,
	"description" text NOT NULL,
	"output_schema" text NOT NULL,
	"tags" jsonb NOT NULL,
	"is_listed" boolean NOT NULL,
	"is_removed" boolean DEFAULT false NOT NULL,
	"signature" text NOT NULL,
	"issued_at" timestamp with time zone NOT NULL,
	"created_at" timestamp with time zone NOT NULL,
	"updated_at" timestamp with time zone NOT NULL
);
--> statement-breakpoint
CREATE TABLE "payouts" (
	"id" text PRIMARY KEY NOT NULL,
	"scope" text NOT NULL,
	"purpose" text NOT NULL,
	"account_id" text,
	"wallet" text NOT NULL,
	"amount_pico" numeric(38, 0) NOT NULL,
	"status" text NOT NULL,
	"delay" text,
	"tx_hash" text,
	"created_at" timestamp with time zone NOT NULL
);
--> statement-breakpoint
CREATE TABLE "postings" (
	"id" text PRIMARY KEY NOT NULL,
	"account_id" text NOT NULL,
	"kind" text NOT NULL,
	"wallet" text,
	"target_pico" numeric(38, 0) NOT NULL,
	"posted_pico" numeric(38, 0) DEFAULT 0 NOT NULL,
	"is_final" boolean DEFAULT true NOT NULL,
	"created_at" timestamp with time zone NOT NULL
);
--> statement-breakpoint
CREATE TABLE "refunds" (
	"id" text PRIMARY KEY NOT NULL,
	"call_id" text NOT NULL,
	"account_id" text NOT NULL,
	"key_hash" text NOT NULL,
	"rule" text NOT NULL,
	"provider" text,
	"charged_pico" numeric(38, 0) NOT NULL,
	"amount_pico" numeric(38, 0) NOT NULL,
	"receipt" text,
	"is_owed_on_chain" boolean NOT NULL,
	"payout_id" text,
	"created_at" timestamp with time zone NOT NULL,
	CONSTRAINT "refunds_call_id_unique" UNIQUE("call_id"),
	CONSTRAINT "refunds_within_charge" CHECK ("refunds"."amount_pico" > 0 and "refunds"."amount_pico" <= "refunds"."charged_pico")
);
--> statement-breakpoint
CREATE TABLE "sanctioned_wallets" (
	"wallet" text PRIMARY KEY NOT NULL
);
--> statement-breakpoint
CREATE TABLE "sanctions_lists" (
	"source" text PRIMARY KEY NOT NULL,
	"published_at" timestamp with time zone NOT NULL,
	"sha256" text NOT NULL,
	"wallets" bigint NOT NULL,
	"ignored" bigint NOT NULL,
	"refreshed_at" timestamp with time zone NOT NULL
);
--> statement-breakpoint
CREATE TABLE "accruals" (
	"hour" timestamp with time zone NOT NULL,
	"provider" text NOT NULL,
	"model" text NOT NULL,
	"calls" bigint NOT NULL,
	"prompt_tokens" bigint NOT NULL,
	"completion_tokens" bigint NOT NULL,
	"charged_pico" numeric(38, 0) NOT NULL,
	"refunded_pico" numeric(38, 0) NOT NULL,
	"cost_pico" numeric(38, 0) NOT NULL,
	"owed_pico" numeric(38, 0) NOT NULL,
	"royalty_pico" numeric(38, 0) NOT NULL
);
--> statement-breakpoint
CREATE TABLE "hourly_totals" (
	"hour" timestamp with time zone NOT NULL,
	"provider" text NOT NULL,
	"model" text NOT NULL,
	"calls" bigint NOT NULL,
	"prompt_tokens" bigint NOT NULL,
	"completion_tokens" bigint NOT NULL,
	"charged_pico" numeric(38, 0) NOT NULL,
	"refunded_pico" numeric(38, 0) NOT NULL,
	"cost_pico" numeric(38, 0) NOT NULL,
	"owed_pico" numeric(38, 0) NOT NULL,
	"royalty_pico" numeric(38, 0) NOT NULL,
	CONSTRAINT "hourly_totals_pk" PRIMARY KEY("hour","provider","model")
);
--> statement-breakpoint
CREATE TABLE "invoices" (
	"id" text PRIMARY KEY NOT NULL,
	"payee_id" text NOT NULL,
	"amount_pico" numeric(38, 0) NOT NULL,
	"until" timestamp with time zone NOT NULL,
	"payout_id" text,
	"reference" text,
	"paid_at" timestamp with time zone,
	"created_at" timestamp with time zone NOT NULL,
	CONSTRAINT "invoices_above_zero" CHECK ("invoices"."amount_pico" > 0)
);
--> statement-breakpoint
CREATE TABLE "payee_shares" (
	"payee_id" text NOT NULL,
	"revision" bigint NOT NULL,
	"share_bps" bigint NOT NULL,
	"since" timestamp with time zone NOT NULL,
	CONSTRAINT "payee_shares_pk" PRIMARY KEY("payee_id","revision")
);
--> statement-breakpoint
CREATE TABLE "payees" (
	"id" text PRIMARY KEY NOT NULL,
	"kind" text NOT NULL,
	"name" text NOT NULL,
	"wallet" text,
	"period" text NOT NULL,
	"share_bps" bigint NOT NULL,
	"accrued_pico" numeric(38, 0) DEFAULT 0 NOT NULL,
	"delay" text,
	"revision" bigint DEFAULT 0 NOT NULL
);
--> statement-breakpoint
CREATE TABLE "wallets" (
	"wallet" text PRIMARY KEY NOT NULL,
	"account_id" text NOT NULL,
	"role" text NOT NULL,
	"team_id" text,
	"created_at" timestamp with time zone NOT NULL
);
--> statement-breakpoint
CREATE TABLE "payments" (
	"id" text PRIMARY KEY NOT NULL,
	"scope" text NOT NULL,
	"purpose" text NOT NULL,
	"payer" text NOT NULL,
	"pay_to" text NOT NULL,
	"amount_pico" numeric(38, 0) NOT NULL,
	"account_id" text,
	"call_id" text,
	"status" text NOT NULL,
	"tx_hash" text,
	"receipt" text,
	"is_closed" boolean DEFAULT false NOT NULL,
	"was_pending" boolean DEFAULT false NOT NULL,
	"created_at" timestamp with time zone NOT NULL
);
--> statement-breakpoint
ALTER TABLE "ledger" DROP CONSTRAINT "ledger_kind_fits";--> statement-breakpoint
ALTER TABLE "ledger" ADD COLUMN "posting_id" text;--> statement-breakpoint
ALTER TABLE "invoices" ADD CONSTRAINT "invoices_payee_id_payees_id_fk" FOREIGN KEY ("payee_id") REFERENCES "public"."payees"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
CREATE UNIQUE INDEX "transactions_one_a_nonce" ON "transactions" USING btree ("chain_id","sender","nonce");--> statement-breakpoint
CREATE INDEX "transactions_open" ON "transactions" USING btree ("chain_id","sender","nonce") WHERE "transactions"."status" in ('signed', 'displaced');--> statement-breakpoint
CREATE INDEX "transfers_by_block" ON "transfers" USING btree ("scope","block");--> statement-breakpoint
CREATE INDEX "transfers_pending" ON "transfers" USING btree ("scope") WHERE "transfers"."status" = 'pending';--> statement-breakpoint
CREATE INDEX "transfers_out" ON "transfers" USING btree ("tx_hash") WHERE "transfers"."direction" = 'out';--> statement-breakpoint
CREATE UNIQUE INDEX "listings_one_owner" ON "listings" USING btree ("scope","resource") WHERE not "listings"."is_removed";--> statement-breakpoint
CREATE INDEX "listings_by_seller" ON "listings" USING btree ("pay_to");--> statement-breakpoint
CREATE INDEX "listings_in_order" ON "listings" USING btree ("created_at","id");--> statement-breakpoint
CREATE INDEX "payouts_by_account" ON "payouts" USING btree ("account_id","created_at","id");--> statement-breakpoint
CREATE INDEX "payouts_by_age" ON "payouts" USING btree ("created_at","id");--> statement-breakpoint
CREATE INDEX "payouts_open" ON "payouts" USING btree ("id") WHERE "payouts"."status" in ('funding', 'queued', 'sent');--> statement-breakpoint
CREATE INDEX "postings_by_account" ON "postings" USING btree ("account_id","created_at","id");--> statement-breakpoint
CREATE INDEX "postings_due" ON "postings" USING btree ("account_id") WHERE "postings"."target_pico" <> "postings"."posted_pico";--> statement-breakpoint
CREATE INDEX "refunds_by_account" ON "refunds" USING btree ("account_id","id");--> statement-breakpoint
CREATE INDEX "refunds_to_issue" ON "refunds" USING btree ("id") WHERE "refunds"."receipt" is null;--> statement-breakpoint
CREATE INDEX "refunds_to_pay" ON "refunds" USING btree ("id") WHERE "refunds"."is_owed_on_chain";--> statement-breakpoint
CREATE INDEX "hourly_totals_by_provider" ON "hourly_totals" USING btree ("provider","hour");--> statement-breakpoint
CREATE INDEX "hourly_totals_by_model" ON "hourly_totals" USING btree ("model","hour");--> statement-breakpoint
CREATE INDEX "invoices_by_payee" ON "invoices" USING btree ("payee_id");--> statement-breakpoint
CREATE INDEX "wallets_by_account" ON "wallets" USING btree ("account_id");--> statement-breakpoint
CREATE UNIQUE INDEX "wallets_one_a_team" ON "wallets" USING btree ("team_id");--> statement-breakpoint
CREATE UNIQUE INDEX "payments_one_a_call" ON "payments" USING btree ("call_id");--> statement-breakpoint
CREATE INDEX "payments_claimed" ON "payments" USING btree ("id") WHERE "payments"."status" = 'claimed';--> statement-breakpoint
CREATE INDEX "payments_open_calls" ON "payments" USING btree ("id") WHERE "payments"."call_id" is not null and not "payments"."is_closed";--> statement-breakpoint
CREATE INDEX "ledger_by_posting" ON "ledger" USING btree ("posting_id") WHERE "ledger"."posting_id" is not null;--> statement-breakpoint
ALTER TABLE "ledger" ADD CONSTRAINT "ledger_kind_fits" CHECK (case "ledger"."kind"
        when 'charge' then "ledger"."amount_pico" <= 0 and "ledger"."generation_id" is not null
        when 'credit' then "ledger"."amount_pico" > 0 and "ledger"."reference" is not null
        when 'adjustment' then "ledger"."reference" is not null
        when 'purchase' then "ledger"."amount_pico" < 0 and "ledger"."key_hash" is not null
        when 'redemption' then "ledger"."amount_pico" >= 0 and starts_with("ledger"."account_id", 'pool_')
        else "ledger"."posting_id" is not null and case
          when "ledger"."kind" in ('deposit', 'payment', 'refund') then "ledger"."amount_pico" > 0
          when "ledger"."kind" in ('withdrawal', 'gas') then "ledger"."amount_pico" < 0
          else "ledger"."kind" = 'reversal' end end);--> statement-breakpoint
-- Written by hand from here.
CREATE FUNCTION queue_own_receipt() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO anchor_queue (generation_id, leaf_hash) VALUES (NEW.id, leaf_hash(NEW.receipt));
  RETURN NULL;
END $$;
--> statement-breakpoint
CREATE TRIGGER refunds_queue_receipt AFTER UPDATE OF receipt ON refunds FOR EACH ROW
WHEN (OLD.receipt IS NULL AND NEW.receipt IS NOT NULL) EXECUTE FUNCTION queue_own_receipt();
--> statement-breakpoint
CREATE TRIGGER payments_queue_receipt AFTER UPDATE OF receipt ON payments FOR EACH ROW
WHEN (OLD.receipt IS NULL AND NEW.receipt IS NOT NULL) EXECUTE FUNCTION queue_own_receipt();
--> statement-breakpoint
-- The calls that are still on record. Nobody had terms, so nothing is owed for them.
INSERT INTO hourly_totals
SELECT date_trunc('hour', calls.created_at, 'UTC'), calls.provider, model, count(*), sum(prompt_tokens),
       sum(completion_tokens), sum(cost_pico), coalesce(sum(refunds.amount_pico), 0),
       coalesce(sum(provider_cost_pico) FILTER (WHERE byok_id IS NULL AND NOT cached), 0), 0, 0
FROM generations AS calls LEFT JOIN refunds ON refunds.call_id = calls.id
WHERE calls.provider IS NOT NULL GROUP BY 1, 2, 3;
