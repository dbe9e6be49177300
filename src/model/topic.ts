/** A kind of thing that readers record and rules are on. */
export interface Topic<Subject> {
  /** No two topics have the same one. */
  readonly name: string;
  /** Its facts outlive their file, for the steps that join files. Others are dropped once the rules have seen them. */
  readonly shared?: true;
  /** Its subjects are requests, or become them. */
  readonly asks?: true;
  /** Its subjects are finished problems, which are reported under the rule with this id. */
  readonly rule?: string;
  /** Never set; it only carries the type. */
  readonly subject?: Subject;
}

export interface Fact<Subject = unknown> {
  readonly topic: Topic<Subject>;
  readonly subject: Subject;
}
