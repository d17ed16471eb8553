CREATE TABLE "batches" (
	"id" text PRIMARY KEY NOT NULL,
	"account_id" text NOT NULL,
	"key_hash" text NOT NULL,
	"status" text NOT NULL,
	"uploaded_at" timestamp with time zone NOT NULL,
	"file_bytes" bigint NOT NULL,
	"endpoint" text,
	"created_at" timestamp with time zone,
	"cancelling_at" timestamp with time zone,
	"ended_at" timestamp with time zone,
	"kept_until" timestamp with time zone NOT NULL,
	"is_purged" boolean DEFAULT false NOT NULL,
	"discount_bps" integer NOT NULL,
	"total" integer NOT NULL,
	"completed" integer NOT NULL,
	"failed" integer NOT NULL,
	"cost_pico" numeric(38, 0) NOT NULL,
	"served_bytes" bigint NOT NULL,
	"failed_bytes" bigint NOT NULL,
	"claim" text,
	"fingerprint" text,
	"claimed_at" timestamp with time zone,
	CONSTRAINT "batches_claim_unique" UNIQUE("claim")
);
--> statement-breakpoint
ALTER TABLE "batches" ADD CONSTRAINT "batches_account_id_accounts_id_fk" FOREIGN KEY ("account_id") REFERENCES "public"."accounts"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
CREATE INDEX "batches_by_account" ON "batches" USING btree ("account_id","created_at","id");--> statement-breakpoint
CREATE INDEX "batches_with_content" ON "batches" USING btree ("account_id","id") WHERE not "batches"."is_purged";--> statement-breakpoint
CREATE INDEX "batches_by_expiry" ON "batches" USING btree ("kept_until");--> statement-breakpoint
CREATE INDEX "batches_by_claim_age" ON "batches" USING btree ("claimed_at");