-- Most findings are weak candidates that nobody decided. Similar findings skip them.
CREATE INDEX findings_decided ON findings (embedding_name, id)
    WHERE verdict != 'undecided' AND NOT removed;
