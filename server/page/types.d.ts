// The parts of openapi.yaml that the page reads.

export type Source = { source: string; quote?: string; reason: string };
export type Question = { id: string; kind: string; text: string; quote?: string; pieces?: { text: string; unplaced: boolean }[]; choices: string[]; recommended?: string; secret: boolean };
export type Diagnostic = { message: string; help: string; pointer: string; file: string; line: number; column: number };
export type Refusal = { code: string; message: string; diagnostics?: Diagnostic[] };
export type GraphNode = { index: number; step: string; waits_for: number[]; cleanup: boolean; pointer: string };

export type Field = {
  label: string;
  pointer: string | null;
  value: unknown;
  source: Source | null;
  first: { value: unknown } | null;
  changed: { by: string } | null;
};

export type Entry = { by: string; error: string | null; replaced: boolean } & (
  | { kind: "sentence" | "follow_up"; text: string }
  | { kind: "answer"; question: Question; text: string }
  | { kind: "edit"; label: string; value: unknown }
  | { kind: "json"; unanswered: Question[] }
  | { kind: "opened"; file: string }
  | { kind: "approved" }
);

export type Conversation = {
  id: string;
  revision: number;
  state: "planning" | "asking" | "ready" | "running" | "failed";
  title: string;
  entries: Entry[];
  // biome-ignore lint/suspicious/noExplicitAny: a draft may hold anything
  plan: Record<string, any> | null;
  plan_text: string | null;
  read_back: { kind: string; pointer: string; number?: string; text: string }[];
  remarks: string[];
  stage: "choosing" | "writing" | "mending" | "comparing" | "trying" | null;
  questions: Question[];
  fields: Field[];
  graph: GraphNode[];
  cases: number;
  added: number[];
  planned_by: { reader: string; name?: string } | null;
  forgotten_secrets: string[];
  run: string | null;
  file: string | null;
  saved: boolean;
  file_changed: boolean;
};

export type Run = {
  id: string;
  conversation: string;
  title: string;
  env: string | null;
  by: string;
  started_at: string;
  cases: number;
  outcome: string;
  passed: number | null;
  duration_ms: number | null;
  flaky: boolean;
  graph: GraphNode[];
};

export type Cause = {
  id: string;
  kind: "environment" | "drift" | "bug" | "undecided";
  state: "verified" | "verified_offline" | "verified_in_part" | "held_back" | "question" | "handed_over";
  summary: string;
  evidence: string[];
  fix: { description: string; confidence: number } | null;
  choices: string[];
  source: string | null;
  rounds: { tried: string; result: string }[];
};
export type Healing = { causes: Cause[]; files: { diff: string }[]; proposal: string | null };

export type Project = { name: string; env: string | null; envs: string[]; model: string | null; examples: string[]; keep_days: number };
export type Skill = { name: string; description: string; effect: string; service: string | null; group: string | null };
export type SavedPlan = { file: string; name: string | null; intent: string | null; tags: string[]; steps: number | null; pending_review: boolean; valid: boolean };
export type Review = { file?: string; conversation?: string; case_file?: string; sentence?: string | null; title: string; confidence: number | null };

/** Changes the conversation that is shown. It rejects with a Refusal. */
export type Act = (route: string, body?: object, method?: string) => Promise<Conversation | undefined>;
/** Draws a view, which lasts until the signal. */
export type View = (context: { project: Project; argument: string; signal: AbortSignal }) => Promise<Node>;
