CREATE TABLE "ohttp_keys" (
	"public_key" text PRIMARY KEY NOT NULL,
	"sealed_key" text,
	"ends_at" timestamp with time zone NOT NULL,
	CONSTRAINT "ohttp_keys_ends_at_unique" UNIQUE("ends_at")
);
--> statement-breakpoint
CREATE TABLE "relay_keys" (
	"id" text PRIMARY KEY NOT NULL,
	"name" text NOT NULL,
	"key_hash" text NOT NULL,
	"rpm" integer NOT NULL,
	"created_at" timestamp with time zone NOT NULL,
	CONSTRAINT "relay_keys_key_hash_unique" UNIQUE("key_hash")
);
