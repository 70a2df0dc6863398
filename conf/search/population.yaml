# Many starts, with swaps and turns between basins, and then a constrained polish.
method: population
starts: null # chosen from the number of parts
steps: null # gradient steps; likewise
seconds: null # search for this long, in place of a count of steps
polish: null # by exact physics: on for an exact engine, off for images and a surrogate
