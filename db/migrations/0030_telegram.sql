CREATE TABLE "telegram_approvals" (
	"link_id" text NOT NULL,
	"approval_id" text NOT NULL,
	"message_id" bigint NOT NULL,
	"sent_at" timestamp with time zone NOT NULL,
	CONSTRAINT "telegram_approvals_link_id_approval_id_message_id_pk" PRIMARY KEY("link_id","approval_id","message_id")
);
--> statement-breakpoint
CREATE TABLE "telegram_chats" (
	"person" text PRIMARY KEY NOT NULL,
	"sealed_key" text NOT NULL,
	"model" text,
	"used_on" timestamp with time zone NOT NULL
);
--> statement-breakpoint
CREATE TABLE "telegram_codes" (
	"actor" text PRIMARY KEY NOT NULL,
	"account_id" text NOT NULL,
	"code_hash" text NOT NULL,
	"created_at" timestamp with time zone NOT NULL,
	CONSTRAINT "telegram_codes_code_hash_unique" UNIQUE("code_hash")
);
--> statement-breakpoint
CREATE TABLE "telegram_links" (
	"id" text PRIMARY KEY NOT NULL,
	"person" text NOT NULL,
	"actor" text NOT NULL,
	"team_id" text,
	CONSTRAINT "telegram_links_person_unique" UNIQUE("person")
);
--> statement-breakpoint
ALTER TABLE "telegram_approvals" ADD CONSTRAINT "telegram_approvals_link_id_telegram_links_id_fk" FOREIGN KEY ("link_id") REFERENCES "public"."telegram_links"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "telegram_links" ADD CONSTRAINT "telegram_links_id_notice_destinations_id_fk" FOREIGN KEY ("id") REFERENCES "public"."notice_destinations"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
CREATE INDEX "telegram_approvals_by_age" ON "telegram_approvals" USING btree ("sent_at");