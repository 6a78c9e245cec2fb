// The parts of openapi.yaml that the page reads.

export type Source = { source: string; quote?: string; reason: string };
export type Question = { id: string; kind: string; text: string; quote?: string; pieces?: { text: string; unplaced: boolean }[]; choices: string[]; descriptions?: Record<string, string>; recommended?: string; secret: boolean };
export type Diagnostic = { message: string; help: string; pointer: string; file: string; line: number; column: number };
export type Refusal = { code: string; message: string; diagnostics?: Diagnostic[] };
export type GraphNode = { index: number; step: string; waits_for: number[]; cleanup: boolean; pointer: string };

export type Line = { kind: string; pointer: string; number?: string; text: string };
export type InWords = { en: Line[]; zh: Line[] };
export type Tab = "words" | "steps" | "json";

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
  in_words: InWords;
  case: { id: string; sheet: string; file: string } | null;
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
  conversation: string | null;
  title: string;
  name: string;
  plans: number;
  names: string[];
  ended: number;
  trend: string[];
  env: string | null;
  by: string;
  started_at: string;
  cases: number;
  outcome: string;
  passed: number | null;
  duration_ms: number | null;
  flaky: boolean;
  graph: GraphNode[];
  strength?: import("./strength.js").Strength | null;
};

export type PlanResult = {
  run: string;
  plan: number;
  name: string;
  file: string | null;
  started_at: string;
  outcome: string;
  cause: string | null;
  cases: number;
  ended: number;
  passed: number;
  duration_ms: number;
  flaky: boolean;
  trend: string[];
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

export type Project = { name: string; env: string | null; envs: string[]; model: string | null; examples: string[]; keep_days: number; config_error: string | null };
export type Skill = { name: string; description: string; effect: string; service: string | null; group: string | null; phrases: string[] };
export type Input = { name: string; description: string; types: string[]; required: boolean; secret: boolean; choices: { value: unknown; description: string }[] };
export type SkillDetails = Skill & { details: string; inputs: Input[]; identities: string[] };

export type SavedPlan = {
  file: string;
  name: string | null;
  intent: string | null;
  tags: string[];
  pending_review: boolean;
  valid: boolean;
  case_changed: boolean;
  last: (PlanResult & { outdated: boolean; partial: boolean }) | null;
};

export type Review = {
  title: string;
  reason: string;
  confidence: number | null;
  file?: string;
  version?: string;
  in_words?: InWords;
  conversation?: string;
  case?: string;
  case_file?: string;
  place?: string;
  problem?: string | null;
  questions?: Question[];
  changes?: { removed: string[]; added: string[] } | null;
};

export type Sheet = {
  name: string;
  uploaded: boolean;
  cases: number;
  manual: number;
  waiting: number;
  files: string[];
  problems: string[];
  orphans: string[];
  import: { done: number; error: string | null } | null;
};

/** Changes the conversation that is shown. It rejects with a Refusal. */
export type Act = (route: string, body?: object, method?: string) => Promise<Conversation | undefined>;
/** Draws a view, which lasts until the signal. */
export type View = (context: { project: Project; argument: string; parameters: Record<string, string>; signal: AbortSignal }) => Promise<Node>;
