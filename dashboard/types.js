// The parts of the JSON that the pages read. schemas/ has all of it.

/**
 * @typedef {object} View
 * @property {unknown[]} sources It is drawn again when one of these is no longer the same object.
 * @property {(params: URLSearchParams) => import("./shared/dom.js").Child[]} draw
 */

/** @typedef {{held: number, checks: number}} Share */
/** @typedef {{name: string, url: string | null}} Channel */

/**
 * @typedef {object} Totals
 * @property {string} state
 * @property {Record<string, number>} counts
 * @property {Record<string, Share>} dimensions
 * @property {number} drifted
 * @property {string | null} since
 * @property {string | null} checked_at
 * @property {string | null} valid_until
 * @property {boolean} results_final
 */

/**
 * @typedef {object} Identity
 * @property {string} id
 * @property {string} name
 * @property {string} version
 * @property {string} team
 * @property {string} status
 * @property {string | null} domain
 * @property {string[]} tags
 * @property {string | null} owner
 * @property {number} hidden_suites
 * @property {number} blocked_deliveries
 */

/** @typedef {Totals & Identity} About */

/**
 * @typedef {object} Listing
 * @property {string} href
 * @property {string | null} blocked_since
 * @property {{clause: string, state: string, reason: string} | null} finding
 * @property {{last: string, states: string} | null} days
 */

/** @typedef {About & Listing} IndexEntry */
/** @typedef {{line: number | null, message: string}} Diagnostic */
/** @typedef {{key: string, at: string, team: string | null, errors: number, diagnostics: Diagnostic[]}} Refusal */
/** @typedef {{contracts: IndexEntry[], refusals: Refusal[]}} Index */

/**
 * @typedef {object} Sample
 * @property {string | null} [value]
 * @property {Record<string, string | null>} [key]
 * @property {string} [file]
 * @property {number} [line]
 * @property {number} [copies]
 */

/**
 * @typedef {object} Clause
 * @property {string} id
 * @property {string} state
 * @property {number | null} observed
 * @property {string | null} reason
 * @property {"attested" | "verified"} assurance
 * @property {Sample[]} samples
 * @property {number} [line]
 * @property {string} [suite]
 * @property {string} [promise]
 * @property {string} [expected]
 * @property {number[]} [bounds]
 * @property {"percent" | "hours" | "months" | "epoch_seconds"} [unit]
 * @property {string} [dimension]
 * @property {string} [query]
 * @property {boolean} [drifted]
 * @property {boolean} [added]
 * @property {boolean} [removed]
 * @property {string} [snoozed_until]
 * @property {string} [reused_from]
 * @property {string} [since]
 * @property {string} [checked_at]
 * @property {string} [valid_until]
 */

/**
 * @typedef {object} Run
 * @property {string} as_of
 * @property {string | null} target
 * @property {string | null} engine
 * @property {{kind: string, id: string} | null} snapshot
 * @property {string | null} slice
 * @property {string[]} queries
 * @property {string[]} [reused_queries]
 * @property {number} [queries_left_out]
 * @property {string[]} [changed]
 * @property {{total: number, read: number} | null} [partitions]
 * @property {number | null} bytes_scanned
 * @property {number | null} [estimated_dollars]
 */

/**
 * @typedef {object} ProfiledColumn
 * @property {string} name
 * @property {string | null} type
 * @property {boolean} sensitive
 * @property {string} [reason]
 * @property {number} [values]
 * @property {number} [nulls]
 * @property {number} [invalid]
 * @property {number} [distinct]
 * @property {string | null} [min]
 * @property {string | null} [max]
 * @property {number | null} [min_length]
 * @property {number | null} [max_length]
 */

/**
 * @typedef {object} Profile
 * @property {{taken_at: string, rows: number, columns: ProfiledColumn[]}} latest
 * @property {{alerts: {message: string}[]} | null} comparison
 */

/**
 * @typedef {object} SuiteDetails
 * @property {string} name
 * @property {string | null} target
 * @property {string | null} unresolved
 * @property {string[]} schedules
 * @property {string[]} viewers
 * @property {string | null} history
 * @property {string | null} blocked_since
 * @property {Run | null} latest_run
 * @property {Profile | null} profile
 */

/** @typedef {Totals & SuiteDetails} Suite */

/**
 * @typedef {object} Delivery
 * @property {{key: string, at: string}} upload
 * @property {string} object
 * @property {string} location
 * @property {{rows: {released: number, quarantined: number}} | null} release
 * @property {{id: string, reason: string, lines: number[]}[]} findings
 */

/**
 * @typedef {object} Incident
 * @property {string} kind
 * @property {string} suite
 * @property {string | null} clause
 * @property {string} severity
 * @property {string} summary
 * @property {string} opened_at
 * @property {string | null} closed_at
 * @property {string | null} muted
 */

/**
 * @typedef {object} Diff
 * @property {{version: string}} old
 * @property {Record<string, number>} counts
 * @property {{needed: string, enough: boolean | null}} bump
 * @property {{impact: string, subject: string, message: string}[]} changes
 */

/** @typedef {{version: string, at: string, change: string, diff: Diff | null}} Version */

/**
 * @typedef {object} ContractDetails
 * @property {string | null} purpose
 * @property {Channel[]} support
 * @property {string} export
 * @property {Suite[]} suites
 * @property {{name: string, history: string}[]} former_suites
 * @property {Clause[]} clauses
 * @property {Delivery[]} deliveries
 * @property {Incident[]} incidents
 * @property {Version[]} versions
 */

/** @typedef {About & ContractDetails} Contract */

/** @typedef {{at: string[], states: string, bytes_scanned: (number | null)[], estimated_dollars: (number | null)[]}} Points */
/** @typedef {Clause["unit"] | null} Unit */
/** @typedef {{states: string, observed: (number | null)[], units?: Unit[]}} Results */
/** @typedef {Record<"runs" | "days", Results> & {unit?: Unit}} ClauseHistory */
/** @typedef {{runs: Points, days: Points, clauses: Record<string, ClauseHistory>}} History */
/** @typedef {Map<string, History>} Histories By suite. */

/**
 * @typedef {object} GraphNode
 * @property {string} key
 * @property {"contract" | "product"} kind
 * @property {string} id
 * @property {string} name
 * @property {string | null} team
 * @property {string | null} version
 * @property {boolean} resolved
 * @property {string | null} [owner]
 * @property {string | null} [purpose]
 * @property {Channel[]} [support]
 */

/** @typedef {{kind: string, from: string, to: string, feeds?: string[]}} Edge */
/** @typedef {{nodes: GraphNode[], edges: Edge[]}} Graph */

export {};
