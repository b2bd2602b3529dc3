// What the API and the report's data hold; docs/api.md describes it.

declare const Chart: any;
declare const dagre: any;

type Child = Node | string | number | null | undefined | false | Child[];
type Labels = Record<string, string>;

interface Feature { feature: string; value: string }
interface Axis { start: string; step_seconds: number; bins: number }
interface Sentenced { sentence: string }
interface Change extends Sentenced { observed: number }
interface HostRow { host: string | null; count: number; episodes: number; bins: [number, number][] }
interface Timeline { cases: number[]; episodes: number[]; hosts?: HostRow[]; builds?: BuildRates | null }
interface RepeatHost { host: string; episodes: number; rate_ratio: number }

interface BuildRates {
  feature: string;
  compared_with: string;
  points: { first: string; last: string; episodes: number; relative_rate: number | null; interval: [number, number] | null }[];
}

interface Finding extends Feature, Sentenced {
  and: Feature[];
  builds: { first: string; last: string } | null;
  circumstance: string;
  rate_ratio: number;
  rate_ratio_interval: [number, number];
  excess_episodes: number;
  episodes: number;
  hosts: number;
  share: number;
  share_interval: [number, number];
  expected_share: number;
  p_adjusted: number;
  compared_with: "fleet" | "other-crashes" | "hosts";
  explains: Feature[];
  ties: Feature[];
  and_ties: Feature[];
  part: string | null;
}

interface ClusterName { mechanism: string | null; site: string | null }
interface NamedCluster extends ClusterName { id: string }

interface Cluster extends NamedCluster {
  from_logs: number;
  count: number;
  episodes: number;
  hosts: number;
  first_seen: string | null;
  last_seen: string | null;
  programs: string[];
  message: string | null;
  origin: string | null;
  same_origin_as: string[];
  logs_note: string | null;
  example: { id: string | null };
  timeline?: Timeline;
}

interface StudiedCluster extends Cluster {
  verdict: string;
  reason: string | null;
  findings: Finding[];
  introduced: (Feature & { earliest: string | null }) | null;
  last_seen_in: (Feature & { latest: string | null }) | null;
  repeat_hosts: RepeatHost[];
  why_no_finding: string | null;
  shared: Feature[];
  loops: { host: string | null; cases: number; from: string; until: string }[];
  loops_left_out: number;
  warnings: string[];
  traits: (Feature & { share: number; share_elsewhere: number })[];
  onset: string | null;
  onset_evidence: Change | null;
  end: string | null;
  end_evidence: Change | null;
  rhythm: Sentenced | null;
  fix: Sentenced | null;
  parts: string[];
  parent: string | null;
  defined_by: (Feature & { present: boolean })[];
}

interface Decision { build: string | null; assignee: string | null }
interface Note extends Decision { time: string; author: string | null; text: string | null; status: string | null }
interface Triage extends Decision { status: string; since: string | null; note_count: number; notes: Note[] }
interface SuspectHost { host: string; verdict: string; reason: string; clusters: string[] }

interface AnnotatedStudy {
  as_of: string;
  outdated: boolean;
  cases: number;
  fleet_hosts: number;
  axis?: Axis | null;
  clusters: StudiedCluster[];
  overall: (Finding & { clusters: number }) | null;
  suspect_hosts: SuspectHost[];
  triage: Record<string, Triage>;
  warnings: string[];
}

interface Conclusion extends Sentenced {
  cluster: string | null;
  host: string | null;
  verdict: string;
  back_again: boolean;
  causes: Feature[];
  clusters: NamedCluster[];
}

/** A null id stands for all other clusters. */
interface Series extends ClusterName { id: string | null; episodes: number[] }
interface ClusterPage extends Pick<AnnotatedStudy, "axis" | "clusters" | "triage"> { total: number; offset: number }

interface PagedStudy extends AnnotatedStudy, ClusterPage {
  conclusions: Conclusion[];
  overview: {
    summary: string;
    cluster_count: number;
    curve: Series[];
    ratio_count: number;
    ratios: (Finding & { cluster: NamedCluster })[];
  };
}

/** Keeps the table's `sort`, `find` and `page`, and gives the clusters that they choose. */
interface Listing {
  get(key: string): string;
  set(changes: Record<string, string>, isStep: boolean): unknown;
  fetch(): Promise<ClusterPage>;
}

interface ReportData extends PagedStudy { title: string; selection: string | null; typical_cases: Record<string, Case> }

interface Variable { name: string; kind: string; type: string | null; value: string | null; points_to: string | null }

interface Frame {
  address: string | null;
  module: string | null;
  module_offset: string | null;
  function: string | null;
  file: string | null;
  line: number | null;
  inlined: boolean;
  trust: string | null;
  language: string;
  variables?: Variable[];
}

interface Thread { id: number; frames: Frame[]; incomplete: string | null }

interface CaseSummary {
  id: string;
  cluster: string;
  mechanism: string;
  site: string | null;
  program: string | null;
  signal: string | null;
  message: string | null;
  time: string | null;
  labels: Labels;
}

interface Case extends CaseSummary {
  source: string;
  command_line: string[] | null;
  architecture: string | null;
  signal_code: string | null;
  fault_address: string | null;
  confidence: string | null;
  summary: string | null;
  evidence: string[];
  origin: { kind: string; name: string | null; description: string } | null;
  variables_note?: string | null;
  cpu: number | null;
  registers: Labels;
  threads: Thread[];
  modules: { name: string; version: string | null; build_id: string | null; path: string | null }[];
  measurements: Record<string, string | number | null>;
  stack_words: { address: string; value: string | null; points_to: string | null; remark: string | null }[];
  warnings: string[];
}

interface CaseList { total: number; cases: CaseSummary[] }

interface FoundCluster extends NamedCluster {
  count: number;
  last_seen: string | null;
  field: string | null;
  value: string | null;
}
interface SearchResult {
  case_count: number;
  cluster_count: number;
  hosts: string[];
  clusters: FoundCluster[];
  cases: CaseSummary[];
}
interface KnownLabels { labels: string[]; releases: string[][] }
interface ServerFacts { uses_tokens: boolean; signed_in: boolean; db_argument: string | null }

interface ReleaseSide extends Feature { cases: number; episodes: number; hosts: number; hours: number | null }
interface ClusterChange extends NamedCluster {
  old_episodes: number;
  new_episodes: number;
  rate_ratio: number | null;
  rate_ratio_interval: [number, number] | null;
}
type ChangeKind = "new" | "worse" | "better" | "gone";
interface Comparison extends Sentenced, Record<ChangeKind, ClusterChange[]>, Record<`${ChangeKind}_count`, number> {
  old_release: ReleaseSide;
  new_release: ReleaseSide;
  compared_with: string;
  warnings: string[];
}

/** What a view of the served page is given. It sets `study` if it shows one. */
interface Drawing {
  freshness: string[][];
  refresh(): void;
  saved(): void;
  showAfresh(href: string): void;
  study?: AnnotatedStudy;
}

interface HostHistory {
  host: string;
  case_count: number;
  cluster_count: number;
  report_count: number;
  studied: boolean;
  labels: Labels;
  axis: Axis | null;
  clusters: Cluster[];
  suspect: SuspectHost | null;
  reports: { first: string; last: string; count: number; labels: Labels }[];
}

/** Makes URLs. Each gives null if there is nowhere to go: a report has no page for a host or a case. */
interface Links {
  cluster(id: string): string | null;
  host(name: string): string | null;
  case(id: string): string | null;
  label(key: string, value: string): string | null;
}
