// Generated from schemas/ by `make schemas`. Do not edit.

/**
 * @typedef {object} Index
 * @property {1} format_version
 * @property {IndexEntry[]} contracts
 * @property {RefusedUpload[]} refusals
 * @property {TableIncident[]} [incidents]
 */

/**
 * @typedef {object} DimensionScore
 * @property {number} held
 * @property {number} checks
 */

/**
 * @typedef {object} WorstClause
 * @property {string} clause
 * @property {"critical" | "disabled" | "fail" | "metadata" | "missing" | "not_enforced" | "not_run" | "pass" | "unverified" | "warn"} state
 * @property {string} reason
 */

/**
 * @typedef {object} DailyStates
 * @property {string} last
 * @property {string} states
 */

/**
 * @typedef {object} IndexEntry
 * @property {"critical" | "fail" | "pass" | "unverified" | "warn"} state
 * @property {Record<string, number>} counts
 * @property {Record<string, DimensionScore>} dimensions
 * @property {number} drifted
 * @property {string | null} since
 * @property {string | null} checked_at
 * @property {string | null} valid_until
 * @property {string} id
 * @property {string} name
 * @property {string} version
 * @property {string} team
 * @property {string} status
 * @property {string | null} domain
 * @property {string[]} tags
 * @property {string | null} owner
 * @property {number} hidden_suites
 * @property {boolean} results_final
 * @property {number} blocked_deliveries
 * @property {"blocked" | "critical" | "fail" | "pass" | "retired" | "unverified" | "warn"} [shown_state]
 * @property {string | null} [shown_since]
 * @property {string} href
 * @property {string | null} blocked_since
 * @property {WorstClause | null} finding
 * @property {DailyStates | null} days
 */

/**
 * @typedef {object} Diagnostic
 * @property {string} message
 * @property {number | null} line
 * @property {string} path
 * @property {"error" | "warning"} level
 */

/**
 * @typedef {object} RefusedUpload
 * @property {string} key
 * @property {string} version_id
 * @property {string} at
 * @property {string | null} team
 * @property {number} errors
 * @property {Diagnostic[]} diagnostics
 * @property {string | null} [contract]
 * @property {string | null} [version]
 */

/**
 * @typedef {object} Segment
 * @property {string | null} column
 * @property {string | number | boolean | null} value
 * @property {number} observed
 * @property {number} rows
 */

/**
 * @typedef {object} ReachedProduct
 * @property {string} id
 * @property {string | null} name
 * @property {string | null} team
 */

/**
 * @typedef {object} BrokenClause
 * @property {string | null} clause
 * @property {"critical" | "fail" | "warn"} severity
 * @property {string} summary
 * @property {string[]} [details]
 */

/**
 * @typedef {object} UpstreamIncident
 * @property {string} id
 * @property {string} contract
 * @property {string | null} table
 * @property {string} period
 */

/**
 * @typedef {object} Response
 * @property {"ack" | "snooze"} action
 * @property {string} target
 * @property {string} by
 * @property {string} at
 * @property {string | null} reason
 * @property {string | null} until
 * @property {boolean} expected
 * @property {string} upload
 */

/**
 * @typedef {object} ObjectIncident
 * @property {string} id
 * @property {"clause" | "delivery" | "stale_feed" | "unverified"} kind
 * @property {string | null} table
 * @property {"critical" | "fail" | "warn"} severity
 * @property {string} opened_at
 * @property {string | null} closed_at
 * @property {string[]} periods
 * @property {string | null} file
 * @property {Segment | null} segment
 * @property {number} clause_count
 * @property {ReachedProduct[]} products
 * @property {string} team
 * @property {string} contract
 * @property {string} suite
 * @property {string | null} owner
 * @property {BrokenClause[]} clauses
 * @property {UpstreamIncident | null} upstream
 * @property {string | null} muted
 * @property {boolean} can_respond
 * @property {string | null} [stack]
 * @property {Response[]} responses
 * @property {string[]} [watched]
 */

/**
 * @typedef {object} TableIncident
 * @property {string} id
 * @property {"clause" | "delivery" | "stale_feed" | "unverified"} kind
 * @property {string | null} table
 * @property {"critical" | "fail" | "warn"} severity
 * @property {string} opened_at
 * @property {string | null} closed_at
 * @property {string[]} periods
 * @property {string | null} file
 * @property {Segment | null} segment
 * @property {number} clause_count
 * @property {ReachedProduct[]} products
 * @property {ObjectIncident[]} objects
 */

/**
 * @typedef {object} Channel
 * @property {string} name
 * @property {string | null} url
 */

/**
 * @typedef {object} BrokenSpan
 * @property {string} start
 * @property {string | null} end
 */

/**
 * @typedef {object} Snapshot
 * @property {"delta" | "files" | "iceberg" | "rows"} kind
 * @property {string} id
 */

/**
 * @typedef {object} PartitionCounts
 * @property {number} total
 * @property {number} read
 */

/**
 * @typedef {object} LatestRunSummary
 * @property {string} run_id
 * @property {string} as_of
 * @property {string | null} target
 * @property {"athena" | "duckdb" | "trino" | null} engine
 * @property {Snapshot | null} snapshot
 * @property {string | null} slice
 * @property {string[]} queries
 * @property {number | null} bytes_scanned
 * @property {number | null} [estimated_dollars]
 * @property {string[]} [reused_queries]
 * @property {string[]} [changed]
 * @property {PartitionCounts | null} [partitions]
 * @property {number} [queries_left_out]
 */

/**
 * @typedef {object} ContractIdentity
 * @property {string} id
 * @property {string} version
 * @property {string} fingerprint
 */

/**
 * @typedef {object} ProfiledColumn
 * @property {string} name
 * @property {boolean} sensitive
 * @property {string | null} type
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
 * @property {1} format_version
 * @property {ContractIdentity | null} contract
 * @property {string} suite
 * @property {string} taken_at
 * @property {string} target
 * @property {string} engine
 * @property {Snapshot | null} snapshot
 * @property {string | null} slice
 * @property {number | null} bytes_scanned
 * @property {number} rows
 * @property {number | null} bad_lines
 * @property {ProfiledColumn[]} columns
 * @property {number} [version]
 */

/**
 * @typedef {object} ComparedProfile
 * @property {ContractIdentity | null} contract
 * @property {string} suite
 * @property {number | null} version
 * @property {string} taken_at
 * @property {string} target
 * @property {Snapshot | null} snapshot
 * @property {number} rows
 */

/**
 * @typedef {object} AlertLimits
 * @property {number} volume
 * @property {number} missing
 */

/**
 * @typedef {object} ProfileAlert
 * @property {"missingness" | "volume"} kind
 * @property {string | null} column
 * @property {string} message
 * @property {number} baseline
 * @property {number} later
 */

/**
 * @typedef {object} FigureChange
 * @property {string} column
 * @property {string} figure
 * @property {string | number | null} baseline
 * @property {string | number | null} later
 */

/**
 * @typedef {object} ProfileComparison
 * @property {1} format_version
 * @property {ComparedProfile} baseline
 * @property {ComparedProfile} later
 * @property {AlertLimits} limits
 * @property {ProfileAlert[]} alerts
 * @property {FigureChange[]} changes
 * @property {string[]} notes
 */

/**
 * @typedef {object} LatestProfile
 * @property {Profile} latest
 * @property {ProfileComparison | null} comparison
 */

/**
 * @typedef {object} FigureChart
 * @property {string} label
 * @property {string | null} column
 * @property {"aggregate" | "capitals" | "distinct" | "doubled" | "empties" | "fractions" | "length" | "lower_case" | "negative_scale" | "negatives" | "new_values" | "nulls" | "padded" | "repeat" | "rows" | "scale" | "spread" | "takeover" | "vanished" | "zeros"} metric
 * @property {"count" | "number" | "percent"} unit
 * @property {(number | null)[]} observed
 * @property {(number | null)[]} low
 * @property {(number | null)[]} high
 * @property {number[]} flagged
 */

/**
 * @typedef {object} Band
 * @property {number} low
 * @property {number} high
 */

/**
 * @typedef {object} WatchedSegment
 * @property {string} column
 * @property {string} value
 */

/**
 * @typedef {object} Change
 * @property {string | null} column
 * @property {"aggregate" | "capitals" | "distinct" | "doubled" | "empties" | "fractions" | "length" | "lower_case" | "negative_scale" | "negatives" | "new_values" | "nulls" | "padded" | "repeat" | "rows" | "scale" | "spread" | "takeover" | "vanished" | "zeros"} metric
 * @property {number} observed
 * @property {Band} expected
 * @property {string | null} value
 * @property {WatchedSegment | null} segment
 */

/**
 * @typedef {object} Finding
 * @property {string | null} column
 * @property {"aggregate" | "capitals" | "distinct" | "doubled" | "empties" | "fractions" | "length" | "lower_case" | "negative_scale" | "negatives" | "new_values" | "nulls" | "padded" | "repeat" | "rows" | "scale" | "spread" | "takeover" | "vanished" | "zeros"} metric
 * @property {number} observed
 * @property {Band} expected
 * @property {string | null} value
 * @property {WatchedSegment | null} segment
 * @property {string} period
 * @property {string} message
 * @property {Change[]} related
 */

/**
 * @typedef {object} WatchCharts
 * @property {"day" | "delivery" | "hour" | "month" | "run" | "week"} grain
 * @property {string[]} periods
 * @property {FigureChart[]} figures
 * @property {number} steady
 * @property {number} left_out
 * @property {Finding[]} findings
 */

/**
 * @typedef {object} ObjectCompliance
 * @property {"critical" | "fail" | "pass" | "unverified" | "warn"} state
 * @property {Record<string, number>} counts
 * @property {Record<string, DimensionScore>} dimensions
 * @property {number} drifted
 * @property {string | null} since
 * @property {string | null} checked_at
 * @property {string | null} valid_until
 * @property {string} name
 * @property {string[]} viewers
 * @property {boolean} results_final
 * @property {string | null} blocked_since
 * @property {BrokenSpan[]} [broken]
 * @property {string | null} target
 * @property {string | null} unresolved
 * @property {string[]} schedules
 * @property {LatestRunSummary | null} latest_run
 * @property {string | null} history
 * @property {LatestProfile | null} profile
 * @property {"day" | "hour" | "month" | "week" | null} [grain]
 * @property {WatchCharts | null} [watch]
 * @property {boolean} [gate_only]
 */

/**
 * @typedef {object} FormerObject
 * @property {string} name
 * @property {string} history
 */

/**
 * @typedef {object} Sample
 * @property {number} [copies]
 * @property {number} [count]
 * @property {string} [file]
 * @property {Record<string, string | null>} [key]
 * @property {number} [line]
 * @property {string} [period]
 * @property {string | null} [value]
 */

/**
 * @typedef {object} BrokenPeriod
 * @property {string | null} period
 * @property {number} observed
 * @property {number} rows
 */

/**
 * @typedef {object} BrokenFile
 * @property {string | null} period
 * @property {string} file
 * @property {number} offenders
 */

/**
 * @typedef {object} BrokenGroup
 * @property {Record<string, string | number | boolean | null>} key
 * @property {number | null} observed
 * @property {number} rows
 */

/**
 * @typedef {object} AcceptedOffenders
 * @property {number} known
 * @property {number} new
 * @property {string} until
 * @property {string} reason
 * @property {"critical" | "fail" | "warn"} severity
 */

/**
 * @typedef {object} ClauseResult
 * @property {string} id
 * @property {string} pointer
 * @property {"critical" | "disabled" | "fail" | "metadata" | "missing" | "not_enforced" | "not_run" | "pass" | "unverified" | "warn"} state
 * @property {number | null} observed
 * @property {string | null} reason
 * @property {"attested" | "verified"} assurance
 * @property {Sample[]} samples
 * @property {number} [line]
 * @property {string} [suite]
 * @property {string} [promise]
 * @property {string} [expected]
 * @property {string} [dimension]
 * @property {string} [query]
 * @property {BrokenPeriod[]} [periods]
 * @property {number} [period_count]
 * @property {BrokenFile[]} [files]
 * @property {Segment} [segment]
 * @property {true} [newest_period_fails]
 * @property {BrokenGroup[]} [groups]
 * @property {number} [group_count]
 * @property {"epoch_seconds" | "groups" | "hours" | "months" | "percent"} [group_unit]
 * @property {Finding[]} [findings]
 * @property {string[]} [covers]
 * @property {true} [drifted]
 * @property {true} [added]
 * @property {string} [snoozed_until]
 * @property {string} [reused_from]
 * @property {AcceptedOffenders} [accepted]
 * @property {string} [since]
 * @property {string} [checked_at]
 * @property {string} [valid_until]
 * @property {true} [removed]
 * @property {number[]} [bounds]
 * @property {"epoch_seconds" | "groups" | "hours" | "months" | "percent"} [unit]
 * @property {string[]} [reads]
 */

/**
 * @typedef {object} UploadReference
 * @property {string} key
 * @property {string} version_id
 * @property {string} at
 * @property {string | null} team
 */

/**
 * @typedef {object} RowCounts
 * @property {number} in
 * @property {number} released
 * @property {number} quarantined
 */

/**
 * @typedef {object} Release
 * @property {string} id
 * @property {boolean} is_latest
 * @property {RowCounts} rows
 */

/**
 * @typedef {object} DeliveryFinding
 * @property {string} id
 * @property {"critical" | "disabled" | "fail" | "metadata" | "missing" | "not_enforced" | "not_run" | "pass" | "unverified" | "warn"} state
 * @property {string} reason
 * @property {number[]} lines
 */

/**
 * @typedef {object} DeliverySummary
 * @property {UploadReference} upload
 * @property {ContractIdentity} contract
 * @property {string} object
 * @property {"critical" | "fail" | "pass" | "unverified" | "warn"} state
 * @property {Release | null} release
 * @property {Record<string, number>} counts
 * @property {DeliveryFinding[]} findings
 * @property {string} location
 */

/**
 * @typedef {object} IncidentSummary
 * @property {string} id
 * @property {"clause" | "delivery" | "stale_feed" | "unverified"} kind
 * @property {string} suite
 * @property {string | null} clause
 * @property {"critical" | "fail" | "warn"} severity
 * @property {string} summary
 * @property {string} opened_at
 * @property {string | null} closed_at
 * @property {string | null} muted
 * @property {string} [group]
 */

/**
 * @typedef {object} ChangeCounts
 * @property {number} breaking
 * @property {number} stricter
 * @property {number} neutral
 */

/**
 * @typedef {object} VersionBump
 * @property {"major" | "minor" | "none" | "patch"} needed
 * @property {"downgrade" | "major" | "minor" | "none" | "patch" | "unknown"} made
 * @property {boolean | null} enough
 */

/**
 * @typedef {object} ChangeRecord
 * @property {"breaking" | "neutral" | "stricter"} impact
 * @property {"major" | "minor" | "patch"} bump
 * @property {"added" | "changed" | "removed" | "renamed"} kind
 * @property {string} subject
 * @property {string} message
 * @property {number | null} old_line
 * @property {number | null} new_line
 */

/**
 * @typedef {object} DiffRecord
 * @property {1} format_version
 * @property {ContractIdentity} old
 * @property {ContractIdentity} new
 * @property {boolean} breaking
 * @property {ChangeCounts} counts
 * @property {VersionBump} bump
 * @property {ChangeRecord[]} changes
 */

/**
 * @typedef {object} ContractVersion
 * @property {string} version
 * @property {string} fingerprint
 * @property {string} at
 * @property {string} change
 * @property {DiffRecord | null} diff
 * @property {boolean} [cut_short]
 */

/**
 * @typedef {object} Override
 * @property {string} clause
 * @property {"accepted" | "disabled" | "severity" | "snoozedUntil" | "target" | "threshold"} setting
 * @property {string | null} was
 * @property {string} now
 * @property {string | null} reason
 * @property {string | null} file
 * @property {number} line
 */

/**
 * @typedef {object} UnappliedEdit
 * @property {string} clause
 * @property {string} reason
 * @property {string | null} file
 * @property {number} line
 */

/**
 * @typedef {object} Compliance
 * @property {1} format_version
 * @property {"critical" | "fail" | "pass" | "unverified" | "warn"} state
 * @property {Record<string, number>} counts
 * @property {Record<string, DimensionScore>} dimensions
 * @property {number} drifted
 * @property {string | null} since
 * @property {string | null} checked_at
 * @property {string | null} valid_until
 * @property {string} id
 * @property {string} name
 * @property {string} version
 * @property {string} team
 * @property {string} status
 * @property {string | null} domain
 * @property {string[]} tags
 * @property {string | null} owner
 * @property {number} hidden_suites
 * @property {boolean} results_final
 * @property {number} blocked_deliveries
 * @property {"blocked" | "critical" | "fail" | "pass" | "retired" | "unverified" | "warn"} [shown_state]
 * @property {string | null} [shown_since]
 * @property {string} fingerprint
 * @property {string | null} purpose
 * @property {Channel[]} support
 * @property {string} export
 * @property {ObjectCompliance[]} suites
 * @property {FormerObject[]} former_suites
 * @property {ClauseResult[]} clauses
 * @property {DeliverySummary[]} deliveries
 * @property {IncidentSummary[]} incidents
 * @property {ContractVersion[]} versions
 * @property {ObjectIncident[]} [table_incidents]
 * @property {Response[]} [snoozes]
 * @property {string | null} [stack]
 * @property {Override[]} [overrides]
 * @property {UnappliedEdit[]} [unapplied_edits]
 * @property {RefusedUpload[]} [refusals]
 */

/**
 * @typedef {object} WithdrawnContract
 * @property {1} format_version
 * @property {true} withdrawn
 * @property {string} id
 * @property {string} team
 */

/**
 * @typedef {object} History
 * @property {1} format_version
 * @property {Series} runs
 * @property {Series} days
 * @property {Record<string, ClauseHistory>} clauses
 * @property {string[]} [sensitive]
 * @property {string} [fingerprint]
 * @property {Record<string, string>} [last_held]
 */

/**
 * @typedef {object} Series
 * @property {string[]} at
 * @property {string[]} started
 * @property {string[]} marks
 * @property {string} states
 * @property {(number | null)[]} bytes_scanned
 * @property {(number | null)[]} estimated_dollars
 */

/**
 * @typedef {object} ClauseSeries
 * @property {string} states
 * @property {(number | null)[]} observed
 * @property {("epoch_seconds" | "groups" | "hours" | "months" | "percent" | null)[]} [units]
 */

/**
 * @typedef {object} ClauseHistory
 * @property {string} pointer
 * @property {string | null} promise
 * @property {string | null} expected
 * @property {string | null} dimension
 * @property {string} first
 * @property {Record<string, string>} last
 * @property {string | null} masked
 * @property {string[]} [columns]
 * @property {"epoch_seconds" | "groups" | "hours" | "months" | "percent" | null} [unit]
 * @property {string[]} [former_ids]
 * @property {ClauseSeries} runs
 * @property {ClauseSeries} days
 */

/**
 * @typedef {object} Graph
 * @property {1} format_version
 * @property {(ContractNode | ProductNode)[]} nodes
 * @property {Edge[]} edges
 */

/**
 * @typedef {object} ContractNode
 * @property {"contract"} kind
 * @property {string} key
 * @property {string} id
 * @property {string} name
 * @property {string | null} team
 * @property {string | null} version
 * @property {string | null} status
 * @property {boolean} resolved
 * @property {true} [hidden]
 */

/**
 * @typedef {object} Member
 * @property {string | null} username
 * @property {string | null} name
 * @property {string | null} role
 */

/**
 * @typedef {object} SupportChannel
 * @property {string} name
 * @property {string | null} url
 */

/**
 * @typedef {object} LinkedPort
 * @property {string} name
 * @property {string | null} version
 * @property {string | null} contract
 * @property {boolean} deprecated
 * @property {boolean} resolved
 */

/**
 * @typedef {object} LinkedInputContract
 * @property {string} contract
 * @property {string | null} version
 * @property {boolean} resolved
 */

/**
 * @typedef {object} Sbom
 * @property {string | null} type
 * @property {string | null} url
 */

/**
 * @typedef {object} LinkedOutputPort
 * @property {string} name
 * @property {string | null} version
 * @property {string | null} contract
 * @property {boolean} deprecated
 * @property {string | null} type
 * @property {string | null} description
 * @property {LinkedInputContract[]} input_contracts
 * @property {Sbom[]} sbom
 * @property {boolean} resolved
 */

/**
 * @typedef {object} ManagementPort
 * @property {string | null} name
 * @property {string | null} content
 * @property {string | null} type
 * @property {string | null} url
 * @property {string | null} channel
 */

/**
 * @typedef {object} ProductNode
 * @property {"product"} kind
 * @property {string} id
 * @property {string | null} version
 * @property {string | null} status
 * @property {string | null} domain
 * @property {string} name
 * @property {string | null} team
 * @property {string} fingerprint
 * @property {string | null} purpose
 * @property {string[]} tags
 * @property {string | null} owner
 * @property {Member[]} members
 * @property {SupportChannel[]} support
 * @property {LinkedPort[]} input_ports
 * @property {LinkedOutputPort[]} output_ports
 * @property {ManagementPort[]} management_ports
 * @property {string} key
 * @property {boolean} resolved
 */

/**
 * @typedef {object} Edge
 * @property {"input" | "output" | "relationship"} kind
 * @property {string} from
 * @property {string} to
 * @property {string[]} [ports]
 * @property {string[]} [feeds]
 */

/**
 * @typedef {object} Backtest
 * @property {1} format_version
 * @property {ContractIdentity} contract
 * @property {BacktestObject[]} objects
 * @property {BacktestPeriod[]} periods
 */

/**
 * @typedef {object} BacktestObject
 * @property {string} name
 * @property {"day" | "delivery" | "hour" | "month" | "run" | "week" | null} grain
 * @property {string | null} reason
 * @property {number} judged
 * @property {number} flagged
 * @property {number | null} bytes_scanned
 * @property {WatchCharts | null} charts
 */

/**
 * @typedef {object} BacktestPeriod
 * @property {string} object
 * @property {string} period
 * @property {number} rows
 * @property {boolean} judged
 * @property {Finding[]} findings
 */

export {};
