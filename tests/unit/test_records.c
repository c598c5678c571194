/* Tables of sightings as they are downloaded, typed and saved. */
#include "base/text.h"
#include "io/records/records.h"
#include "support/inputs.h"
#include "support/testing.h"

static remarks heard;
static char account[512];

/* "x y count; ..." with "absent" for an absence, or else the message. */
static const char *read_as(kz_records_spec spec, const char *table) {
    static kz_error error;
    kz_records records;
    spec.file = write_text("seen.csv", table);
    error = (kz_error){0};
    if (!kz_records_read(&records, &spec, listen_to(&heard), &error)) {
        assert_int_equal(error.status, KZ_BAD_INPUT);
        return error.message;
    }
    for (size_t i = 0; i < records.count; i++) {
        const kz_record *record = &records.records[i];
        kz_append(error.message, sizeof error.message, "%s%g %g%s", i ? "; " : "", record->x,
                  record->y, record->present ? "" : " absent");
        if (record->count)
            kz_append(error.message, sizeof error.message, " x%u", record->count);
    }
    kz_records_describe(&records, account, sizeof account);
    kz_records_free(&records);
    return error.message;
}

static const char *read_plain(const char *table) {
    return read_as((kz_records_spec){0}, table);
}

static kz_records_spec until(int year, int month, int day) {
    return (kz_records_spec){.has_until = true, .until = kz_date_of((kz_civil){year, month, day})};
}

static void every_way_of_saving_gives_the_same_records(void **state) {
    (void)state;
    const char *tables[] = {
        "place,lon,lat\na,-4.5,51.125\nb,5,50\n",
        "\xEF\xBB\xBFLongitude;Latitude\r\n-4,5;51,125\r\n5;50",
        "lon,lat\n-4.5,51.125,\n5,50,\n",
        "\"\",\"lon\",\"lat\"\n\"1\",-4.5,51.125\n\"2\",5,50\n",
        "lat|lng\r51.125|-4.5\r50|5\r",
        "Survey of 2016, \"final\n\nplace,lon,lat\n,,\na,-4.5,51.125\n\nb,5,50\nEnd of list\n",
        "sep=;\nLONG;LAT;;\n−4,5; 51,125\xC2\xA0;;\n5;50\n",
        "\"lon\",\"lat\"\n\"-4,5\",\"51,125\"\n\"5\",\"50\"\n",
        "Longitude (WGS 84),Latitude [°]\n-4.5,51.125\nLongitude (WGS 84),Latitude [°]\n5,50\n",
        "place,lon,lat\n\"a,\n\"\"b\"\"\n1,2,3\",-4.5,51.125\nb,5,50\n",
        "place,lon,lat\n\"Old mill,-4.5,51.125\n\"b\",5,50\n",
        "size,place,lon,lat\n5\" tall,\"a, b\",-4.5,51.125\n1,b,5,50\n",
        "place\tdecimalLongitude\tdecimalLatitude\n\"Old, mill\t-4.5\t51.125\nb 5\"\t5\t50\n",
        "\"place\"\t\"lon\"\t\"lat\"\n\"a\tb\nc\"\t-4.5\t51.125\n\"b\"\t\"5\"\t50\n",
        "lon\tlat\tnote\n-4.5\t51.125\t\"a\nb\"\n5\t50\t\n",
    };
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        assert_string_equal(read_plain(tables[i]), "-4.5 51.125; 5 50");
        assert_string_equal(account, "2 of 2 records used");
    }
}

static void what_is_unclear_is_refused_with_its_line(void **state) {
    (void)state;
    const char *cases[][2] = {
        {"place,lon,lat\n\"a\nb\",1,2\nc, d,1,2\n",
         "seen.csv:4: has 4 fields, but the header has 3"},
        {"place,lon,lat\n\"a, b,1,2\nc,3,4\n", "seen.csv:2: a stray double quote"},
        {"place,lon,lat\n\"a,1,2\nb,3,4\nc 5\",5,6\n",
         "seen.csv:2: a double quote opens here and closes in line 4"},
        {"lon\tlat\tplace\tnote\n1\t2\t\"a\n3\t4\t5\"\n", "closes in line 3"},
        {"lon,lat\n4.5,51°75'\n", "seen.csv:2: lat = \"51°75'\": must be degrees"},
        {"lon,lat,a,b\n4,5,51,2,,\n", "has 6 fields"},
        {"a,lon,lat,b\n1,2,3,\n1,5,2,3,\n", "seen.csv:3: has 5 fields"},
        {"\"lon\"\t\"lat\"\n\"1\"\t4\t51\n", "row.names = FALSE"},
        {"\"lon\",\"lat\",\"note\"\n\"1\",4,51,\n", "row.names = FALSE"},
        {"lon,lat\n42.1,-124.3\n", "seem to be swapped"},
        {"lon,lat\n400000,4600000\n", "give the records a `crs`"},
        {"x\ty\n512,345\t7\n", "decimals or thousands"},
        {"lon;lat;count\n1;2;1.000\n", "whole number in plain digits"},
        {"lon,lat,count\n1,2,-3\n", "whole number in plain digits"},
        {"lon,lat,present\n1,2,maybe\n", "`columns.present`"},
        {"lon,lat,lat\n1,2,3\n", "columns 2 (`lat`) and 3 (`lat`)"},
        {"Title\nlon,breite\n1,2\n", "`columns.lat`. Line 2 has: lon, breite"},
        {"", "it is empty"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_contains(read_plain(cases[i][0]), cases[i][1]);
    assert_contains(read_as((kz_records_spec){.present = "establised"}, "x,y,established\n1,2,1\n"),
                    "did you mean `established`?");
}

static void absences_and_counts_are_honoured(void **state) {
    (void)state;
    assert_string_equal(
        read_plain("lon,lat,occurrenceStatus,individualCount\n"
                   "1,1,PRESENT,12\n2,2,ABSENT,\n3,3,doubtful,\n,4,PRESENT,\nNA,NA,1,\n"
                   "0,0,PRESENT,\n"),
        "1 1 x12; 2 2 absent");
    assert_string_equal(account, "2 of 6 records used; dropped: 3 without coordinates, 1 neither "
                                 "present nor absent");
    assert_string_equal(read_plain("lon,lat,count\n1,1,0\n2,2,3.0\n"), "1 1 absent; 2 2 x3");
    assert_string_equal(read_plain("lon,lat,abundance\n1,1,Dense\n2,2,0\n"), "1 1; 2 2 absent");
    assert_string_equal(read_plain("lon,lat,occ\n1,1,0\n2,2,1\n"), "1 1 absent; 2 2");
    assert_string_equal(read_plain("lon,lat,slf_present\n1,1,FALSE\n2,2,1\n"), "1 1 absent; 2 2");
    assert_string_equal(read_as((kz_records_spec){.present = ""}, "lon,lat,status\n1,1,new\n"),
                        "1 1");
}

static void eddmaps_columns_are_found(void **state) {
    (void)state;
    const char *table = "objectid,ComName,SciName,OccStatus,ObsDate,Latitude,Longitude,Abundance\n"
                        "1,kudzu,Pueraria montana var. lobata,Detected,28 Jun 2016,33,-84,Dense\n"
                        "2,kudzu,Pueraria montana var. lobata,Not Detected,6/29/2016,34,-84,\n"
                        "3,kudzu bug,Megacopta cribraria,Positive,28 Jun 2016,35,-84,\n";
    kz_records_spec spec = until(2016, 12, 31);
    assert_contains(read_as(spec, table), "among them Pueraria montana and Megacopta cribraria");
    const char *names[] = {"pueraria montana", "Kudzu"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        spec.species = names[i];
        assert_string_equal(read_as(spec, table), "-84 33; -84 34 absent");
        assert_contains(account, "1 of other species");
    }
}

static kz_records_spec filtered(const char *column, const char **values, int count) {
    return (kz_records_spec){.filters = {{.column = column, values, count}}, .filter_count = 1};
}

static void names_match_whatever_their_spaces(void **state) {
    (void)state;
    const char *table = "x,y,species,town\n1,1,Rhus\xC2\xA0typhina,Le  Mans\n"
                        "2,2,\"Rhus\ntyphina\",Le Mans\n3,3,Rhus typhina,Tours\n";
    kz_records_spec spec = filtered("town", (const char *[]){"le mans", "Orléans"}, 2);
    spec.species = "Rhus typhina";
    assert_string_equal(read_as(spec, table), "1 1; 2 2");
    assert_contains(heard.text, "no row has \"Orléans\" as its `town`");
}

static void a_date_must_lie_wholly_within_the_period(void **state) {
    (void)state;
    assert_string_equal(read_as(until(2015, 6, 26),
                                "lon,lat,eventDate\n1,1,2004\n2,2,2015\n3,3,2015-06-25/2015-06-27\n"
                                "4,4,2015-06-26T23:00-08:00\n5,5,28 Jun 2016\n6,6,\n"),
                        "1 1; 4 4");
    assert_string_equal(account, "2 of 6 records used; dropped: 1 without a date, 1 from other "
                                 "dates, 2 with imprecise dates");
    assert_string_equal(read_as(until(2015, 6, 26), "lon,lat,year,month,day\n1,1,2015,6,26\n"
                                                    "2,2,2015,6,27\n3,3,2015,May,\n4,4,2015,,\n"),
                        "1 1; 3 3");
    kz_records_spec spec = until(2016, 4, 29);
    spec.year_starts = 5;
    assert_string_equal(read_as(spec, "lon,lat,bio_year\n1,1,2014\n2,2,2015\n"), "1 1");
    spec = until(2015, 3, 31);
    assert_contains(read_as(spec, "lon,lat,date\n1,1,03/04/15\n"), "`date_format`");
    assert_contains(read_as(spec, "lon,lat,date\n1,1,42549\n"), "spreadsheet's day number");
    assert_contains(read_as(spec, "lon,lat\n1,1\n"), "no column of dates");
    spec.date_format = "%m/%d/%y";
    assert_string_equal(read_as(spec, "lon,lat,date\n1,1,03/04/15\n2,2,04/03/15\n"), "1 1");
    assert_contains(read_as(spec, "lon,lat,date\n1,1,12/31/68\n"), "write the year in four");
    assert_string_equal(read_as(spec, "lon,lat,date\n1,1,1968-12-31\n2,2,2068-12-31\n"), "1 1");
    assert_string_equal(read_as(until(2015, 3, 31), "lon,lat,Date Detected,slf_detected\n"
                                                    "1,1,2014-05-01,0\n2,2,2016-05-01,1\n"),
                        "1 1 absent");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_way_of_saving_gives_the_same_records),
        cmocka_unit_test(what_is_unclear_is_refused_with_its_line),
        cmocka_unit_test(absences_and_counts_are_honoured),
        cmocka_unit_test(eddmaps_columns_are_found),
        cmocka_unit_test(names_match_whatever_their_spaces),
        cmocka_unit_test(a_date_must_lie_wholly_within_the_period),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
