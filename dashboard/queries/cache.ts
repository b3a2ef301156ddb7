interface Entry<Value> {
  value: Promise<Value>;
  expiresAtMs: number;
}

/** Remembers answers, but not failures. Callers who ask while one is being computed share it. */
export class Cache<Value> {
  private readonly entries = new Map<string, Entry<Value>>();

  constructor(
    private readonly limits: { maxAgeMs: number; maxEntries: number },
    private readonly nowMs = () => performance.now(),
  ) {}

  get(key: string, compute: () => Promise<Value>): Promise<Value> {
    for (const [other, { expiresAtMs }] of this.entries) {
      if (expiresAtMs <= this.nowMs()) this.entries.delete(other);
    }
    const known = this.entries.get(key);
    if (known) return known.value;
    const entry = { value: compute(), expiresAtMs: Infinity };
    entry.value.then(
      () => (entry.expiresAtMs = this.nowMs() + this.limits.maxAgeMs),
      () => (entry.expiresAtMs = -Infinity),
    );
    this.entries.set(key, entry);
    if (this.entries.size > this.limits.maxEntries) {
      this.entries.delete(this.entries.keys().next().value!);
    }
    return entry.value;
  }
}
