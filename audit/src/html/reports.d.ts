// The data that mod.rs puts in a page.

interface Cost {
  samples: number;
  allocated_bytes: number;
  live_bytes: number;
  earlier_live_bytes: number;
}

interface Cause {
  file: string;
  line: number;
  message: string;
}

interface Advice {
  why: string;
  fix: string;
}

interface Remark extends Partial<Cost> {
  kind: string;
  message: string;
  cause: Cause | null;
  advice?: Advice;
  cold: boolean;
}

interface SourceLine {
  line: number;
  text: string;
  remarks: Remark[];
}

interface SourceFile {
  path: string;
  lines: SourceLine[];
}

interface Located extends Cost {
  file: string;
  line: number;
}

interface Moment {
  seconds: number;
  live_bytes: number;
}

interface TimeChange {
  name: string;
  seconds: [number, number];
  allocated_bytes: [number, number];
}

interface Profile extends Cost {
  failure: string | null;
  seconds: number;
  collector_samples: number;
  findings: (Located &
    Advice & { text: string; other_lines: [string, number][]; share: number; cause: Cause | null })[];
  functions: (Located & { name: string; total: Cost })[];
  lines: (Located & { text: string; total: Cost })[];
  memory: { peak: Moment | null; earlier: Moment | null; history: Moment[] };
  comparison?: { total: TimeChange; functions: TimeChange[]; lines: TimeChange[] };
}

interface Callee {
  name: string;
  kind: string;
  source: [string, number] | null;
}

interface Branch {
  name: string;
  label: string;
  bytes: number;
  retained_bytes: number | null;
  source: [string, number | null] | null;
  children: Branch[];
}

interface SizeChange {
  name: string;
  bytes_before: number;
  bytes_after: number;
}

interface Reports {
  size: {
    program: string;
    target: string;
    release: boolean | null;
    file_bytes: number;
    budgets: { part: string; limit: number; bytes: number }[];
    comparison:
      | (Omit<SizeChange, "name"> & { other_build: string | null; modules: SizeChange[]; functions: SizeChange[] })
      | null;
    packages: Branch[];
  };
  explain: { files: SourceFile[] } | null;
  profile: Profile | null;
  flame: { callees: Callee[]; stacks: [number[], Cost][] } | null;
  place: [string, number | null] | null;
}
