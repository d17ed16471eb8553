CREATE TABLE "business_details" (
	"account_id" text PRIMARY KEY NOT NULL,
	"name" text,
	"address" text,
	"tax_id" text,
	"reference" text
);
--> statement-breakpoint
ALTER TABLE "business_details" ADD CONSTRAINT "business_details_account_id_accounts_id_fk" FOREIGN KEY ("account_id") REFERENCES "public"."accounts"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
CREATE INDEX "ledger_by_time" ON "ledger" USING btree ("account_id","created_at","seq");