CREATE TABLE "price_leaves" (
	"hash" text PRIMARY KEY NOT NULL,
	"leaf" text NOT NULL
);
--> statement-breakpoint
CREATE TABLE "price_lists" (
	"root" text PRIMARY KEY NOT NULL,
	"size" bigint NOT NULL,
	"created_at" timestamp with time zone NOT NULL
);
--> statement-breakpoint
CREATE TABLE "merkle_tiles" (
	"tree" text NOT NULL,
	"level" bigint NOT NULL,
	"position" bigint NOT NULL,
	"hashes" text NOT NULL,
	CONSTRAINT "merkle_tiles_tree_level_position_pk" PRIMARY KEY("tree","level","position")
);
--> statement-breakpoint
CREATE TABLE "tlog_checkpoints" (
	"size" bigint PRIMARY KEY NOT NULL,
	"root" text NOT NULL,
	"mac" text NOT NULL,
	"created_at" timestamp with time zone NOT NULL
);
--> statement-breakpoint
CREATE TABLE "tlog_entries" (
	"position" bigint PRIMARY KEY NOT NULL,
	"kind" text NOT NULL,
	"sha256" text NOT NULL,
	"leaf_hash" text NOT NULL,
	"entry" text NOT NULL
);
--> statement-breakpoint
CREATE TABLE "tlog_identity" (
	"id" text PRIMARY KEY NOT NULL,
	"origin" text NOT NULL,
	"sealed_key" text NOT NULL,
	"created_at" timestamp with time zone NOT NULL
);
--> statement-breakpoint
CREATE INDEX "tlog_entries_by_sha256" ON "tlog_entries" USING btree ("sha256");--> statement-breakpoint
CREATE INDEX "tlog_entries_by_leaf" ON "tlog_entries" USING btree ("leaf_hash");--> statement-breakpoint
CREATE INDEX "tlog_entries_by_kind" ON "tlog_entries" USING btree ("kind","position");--> statement-breakpoint
CREATE TRIGGER tlog_entries_append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON tlog_entries
FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();
--> statement-breakpoint
CREATE TRIGGER tlog_checkpoints_append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON tlog_checkpoints
FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();
