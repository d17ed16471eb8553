CREATE TABLE "courier_bindings" (
	"id" text PRIMARY KEY NOT NULL,
	"connection" text NOT NULL,
	"channel" text NOT NULL,
	"settings" jsonb NOT NULL,
	"sealed_token" text,
	"updated_at" timestamp with time zone NOT NULL,
	CONSTRAINT "courier_bindings_by_channel" UNIQUE("connection","channel")
);
--> statement-breakpoint
CREATE TABLE "courier_connections" (
	"id" text PRIMARY KEY NOT NULL,
	"platform" text NOT NULL,
	"api_url" text NOT NULL,
	"sealed_secrets" text NOT NULL,
	"bot_user_id" text,
	"bot_id" text,
	"updated_at" timestamp with time zone NOT NULL
);
--> statement-breakpoint
CREATE TABLE "courier_feedback" (
	"connection" text NOT NULL,
	"channel" text NOT NULL,
	"thread_ts" text NOT NULL,
	"turn_id" text NOT NULL,
	"user_id" text NOT NULL,
	"binding" text NOT NULL,
	"agent" text NOT NULL,
	"alert_name" text NOT NULL,
	"kind" text NOT NULL,
	"verdict" text NOT NULL,
	"first_at" timestamp with time zone NOT NULL,
	"voted_at" timestamp with time zone NOT NULL,
	CONSTRAINT "courier_feedback_pk" PRIMARY KEY("connection","channel","thread_ts","turn_id","user_id")
);
--> statement-breakpoint
CREATE TABLE "courier_threads" (
	"id" text PRIMARY KEY NOT NULL,
	"connection" text NOT NULL,
	"channel" text NOT NULL,
	"due_at" timestamp with time zone NOT NULL,
	"recorded_seq" bigint DEFAULT 0 NOT NULL
);
--> statement-breakpoint
ALTER TABLE "courier_bindings" ADD CONSTRAINT "courier_bindings_connection_courier_connections_id_fk" FOREIGN KEY ("connection") REFERENCES "public"."courier_connections"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
CREATE INDEX "courier_threads_by_due" ON "courier_threads" USING btree ("due_at","id");