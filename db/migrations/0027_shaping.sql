CREATE TABLE "key_shaping" (
	"line" text PRIMARY KEY NOT NULL,
	"account_id" text NOT NULL,
	"sealed_routing" text,
	"sealed_guardrails" text,
	"sealed_tracing" text
);
--> statement-breakpoint
CREATE TABLE "preset_versions" (
	"id" text PRIMARY KEY NOT NULL,
	"account_id" text NOT NULL,
	"name" text NOT NULL,
	"version" bigint NOT NULL,
	"sealed_config" text NOT NULL,
	"restored_from" bigint,
	"created_by" text NOT NULL,
	"created_at" timestamp with time zone NOT NULL
);
--> statement-breakpoint
CREATE TABLE "saved_routes" (
	"id" text PRIMARY KEY NOT NULL,
	"account_id" text NOT NULL,
	"slug" text NOT NULL,
	"sealed_config" text NOT NULL,
	"created_by" text NOT NULL,
	"created_at" timestamp with time zone NOT NULL,
	"updated_at" timestamp with time zone NOT NULL
);
--> statement-breakpoint
ALTER TABLE "key_shaping" ADD CONSTRAINT "key_shaping_account_id_accounts_id_fk" FOREIGN KEY ("account_id") REFERENCES "public"."accounts"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "preset_versions" ADD CONSTRAINT "preset_versions_account_id_accounts_id_fk" FOREIGN KEY ("account_id") REFERENCES "public"."accounts"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "saved_routes" ADD CONSTRAINT "saved_routes_account_id_accounts_id_fk" FOREIGN KEY ("account_id") REFERENCES "public"."accounts"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
CREATE INDEX "key_shaping_by_account" ON "key_shaping" USING btree ("account_id");--> statement-breakpoint
CREATE UNIQUE INDEX "preset_versions_by_name" ON "preset_versions" USING btree ("account_id","name","version");--> statement-breakpoint
CREATE UNIQUE INDEX "saved_routes_by_slug" ON "saved_routes" USING btree ("account_id","slug");
--> statement-breakpoint
-- A line ends when its newest key is deleted, by whatever route. No call can then ask for its settings,
-- so the account's version need not change.
CREATE FUNCTION key_shaping_follow_key() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  DELETE FROM key_shaping WHERE line = coalesce(NEW.line, NEW.hash) AND account_id = NEW.account_id;
  RETURN NULL;
END $$;--> statement-breakpoint
CREATE TRIGGER key_shaping_follow_key AFTER INSERT OR UPDATE OF deleted_at ON api_keys FOR EACH ROW
WHEN (NEW.deleted_at IS NOT NULL AND NEW.replaced_by IS NULL) EXECUTE FUNCTION key_shaping_follow_key();
