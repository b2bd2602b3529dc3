// What `stacks_page` writes.

interface GraphBox { title: string; site: string; is_cause: boolean }
interface WaitGraph {
  boxes: GraphBox[];
  arrows: { from: number; to: number; label: string; is_in_cycle: boolean }[];
  left_out: number;
}

interface FoldedStack {
  /** In a comparison, how many of the threads are from the first input. */
  before: number;
  activity: string;
  where: string;
  /** Functions and their places, outermost first. */
  path: [string, string][];
  /** Each thread's id, and its indexes into the sources and the thread names. */
  threads: [number | null, number, number][];
}

interface StacksData {
  headline: string;
  is_comparison: boolean;
  warnings: string[];
  failed: { path: string; error: string }[];
  job: string;
  roll_call: string[];
  sections: { heading: string; is_alarm: boolean; sentences: string[] }[];
  graph: WaitGraph;
  stacks: FoldedStack[];
  thread_names: string[];
  sources: { host: string; rank: number | null }[];
}
