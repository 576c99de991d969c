
/* From picks to talkers. The constants are those of stochloc's tracker, in 1/@{one}. */

/* 0 if the array gives only bearings: a talker's place is then just a point in its direction. */
#define @{TOP}_HAS_PLACES @{has_places}
#define @{TOP}_SOURCES @{sources}

struct @{top}_talker {
    int32_t place_mm[3];
    int32_t azimuth; /* In hundredths of a degree from +x, at the array's centre. */
    uint32_t score;
};

/* What is remembered of the places that were heard lately. Start it at all zeros. */
struct @{top}_memory {
    struct {
        uint32_t line;
        int32_t weight, quiet;
        bool has_spoken;
    } sources[@{TOP}_SOURCES];
};

static const uint16_t @{top}_azimuths[] = {
@{azimuths}
};

/* log2, with a straight line between powers of 2. */
static inline int32_t @{top}_log2(uint32_t value)
{
    int32_t octaves = 0;
    while (value >> octaves > 1)
        octaves++;
    return (octaves - 1) * @{one} + (int32_t)(((uint64_t)value * @{one}) >> octaves);
}

static inline bool @{top}_near(uint32_t line, uint32_t other)
{
    int64_t squares = 0, apart;
    int axis;
    for (axis = 0; axis < 2; axis++) {
        apart = @{top}_lines_mm[line][axis] - @{top}_lines_mm[other][axis];
        squares += apart * apart;
    }
    return squares < (int64_t)@{near_mm} * @{near_mm};
}

/* Note a pick's `quiet` share under its place, and give that place's index. */
static inline int @{top}_remember(struct @{top}_memory *memory, uint32_t line, int32_t quiet)
{
    int n, own = 0;
    for (n = 0; n < @{TOP}_SOURCES; n++) {
        if (memory->sources[n].weight && @{top}_near(line, memory->sources[n].line))
            break;
        if (memory->sources[n].weight < memory->sources[own].weight)
            own = n;
    }
    if (n < @{TOP}_SOURCES)
        own = n;
    else
        memory->sources[own].weight = memory->sources[own].has_spoken = 0;
    memory->sources[own].line = line;
    memory->sources[own].weight += @{one};
    memory->sources[own].quiet += (quiet - memory->sources[own].quiet) * @{one} / memory->sources[own].weight;
    return own;
}

/* Fill `talkers` with those who speak in `result`, the strongest first, and return how many.
 * Call it once for each result. It leaves out steady sources, echoes and stray picks. */
static inline uint32_t @{top}_talkers(struct @{top}_memory *memory, const struct @{top}_result *result,
    struct @{top}_talker talkers[@{TOP}_MAX_TALKERS])
{
    const struct @{top}_pick *kept[@{TOP}_MAX_TALKERS], *pick;
    const uint32_t lines = sizeof @{top}_azimuths / sizeof *@{top}_azimuths;
    uint32_t n, at, count = 0, best = 0, taken = 0;
    int32_t quiet, usual, score, evidence;
    int source;
    for (n = 0; n < @{TOP}_SOURCES; n++)
        memory->sources[n].weight = memory->sources[n].weight * @{forgetting_factor} / @{one};
    while (!result->dead) {
        pick = NULL;
        for (n = 0; n < result->count; n++)
            if (!(taken >> n & 1) && result->picks[n].score > (pick ? pick->score : 0))
                pick = &result->picks[n];
        if (!pick)
            break;
        taken |= 1u << (pick - result->picks);
        if (pick->line >= lines) /* from another room's table */
            continue;
        quiet = pick->quiet < pick->score ? (int32_t)((uint64_t)pick->quiet * @{one} / pick->score) : @{one};
        source = @{top}_remember(memory, pick->line, quiet);
        usual = memory->sources[source].quiet;
        /* A talker in line with a fan shares its place, so a clear pick speaks for itself. */
        if (pick->score > @{clear_score}u && quiet < usual)
            usual = quiet;
        if (usual > @{steady_share})
            continue;
        best = best ? best : pick->score;
        /* The log odds of a talker against clutter, in bits. An echo is fainter than its source. */
        score = @{top}_log2(pick->score);
        evidence = @{snr_exponent} * (score - @{top}_log2(@{clutter_score}u))
            + @{echo_exponent} * (score - @{top}_log2(best)) + @{quiet_weight} * quiet;
        if (memory->sources[source].weight > @{one}) /* Clutter seldom comes twice to a place. */
            evidence += @{recurrence};
        if (memory->sources[source].has_spoken) /* A known talker may speak faintly. */
            evidence += @{familiarity};
        for (at = 0; at < count && !@{top}_near(pick->line, kept[at]->line); at++) {
        }
        if (evidence <= 0 || at < count)
            continue;
        for (n = 0; n < 3; n++)
            talkers[count].place_mm[n] = @{top}_lines_mm[pick->line][n];
        talkers[count].azimuth = @{top}_azimuths[pick->line];
        talkers[count].score = pick->score;
        kept[count++] = pick;
        memory->sources[source].has_spoken = true;
    }
    return count;
}
