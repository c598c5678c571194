/* The words by which the headings of a table of sightings are understood. */
#pragma once

/* Words of a heading that make it one about something else than the species' presence. */
#define OTHER_THINGS                                                                               \
    "host|hosts|photo|photos|image|images|picture|media|video|sound|voucher|coordinate|"           \
    "coordinates|gps|geospatial|georeference|geoprivacy|private|flower|flowers|flowering|fruit|"   \
    "fruits|fruiting|leaves|phenology|reproductive|sex|behavior|behaviour|habitat|water|rain|"     \
    "snow|wind|cloud|canopy|land|landuse|road|fence|bait|lure|predator|predators|parasitoid|"      \
    "parasitoids|biocontrol|human|people|observer|observers|comments|identifications|"             \
    "agreements|disagreements|faves|conservation|iucn|redlist|taxonomic|nomenclatural|native|"     \
    "legal|protected|license|licence|permit|permission|upload|sync|hemisphere|issue|issues|"       \
    "repatriated|sequenced|cluster|weather|sky|gender|bycatch|nontarget|country|countrycode|iso"
/* Those that do so unless the column's own words state a status. */
#define CIRCUMSTANCES                                                                              \
    "id|fid|objectid|key|index|row|date|time|year|month|day|hour|minute|by|method|protocol|"       \
    "effort|source|treated|treatment|treatments|control|managed|management|sprayed|access|"        \
    "accessible|public|urban|checked|surveyed|visited|revisit|complete|completed|approved|"        \
    "reviewed|duplicate|sensitive|alive|dead|quality|flag|elevation|elev|altitude|alt|depth|"      \
    "slope|aspect|age|accuracy|precision|error|uncertainty|distance|dist|radius|temperature|temp"
/* Those that explain a column's numbers, in the singular. */
#define MEASURES                                                                                   \
    "duration|second|night|height|length|width|size|diameter|dbh|area|ph|salinity|speed|bearing|"  \
    "heading|azimuth|direction|dir|lat|latitude|ns|satellite|hdop|pdop|precip|precipitation|"      \
    "rainfall|humidity|version|offset|stage|instar|block|class|grade|ele|sat|vdop|magvar|"         \
    "geoidheight|course|fix|unnamed|oid|shape|point|visibility|extrude|tessellate|votes|likes|km|" \
    "ft|cm|mm"
/* Those that do so by themselves: `site`, but not `site_infested`. */
#define LABELS                                                                                     \
    "site|plot|transect|zone|group|fold|replicate|visit|week|trap|region|z|is|new|first|type|"     \
    "name|state|code|no|number"
/* What is tested for a pest, and not only noted beside it. */
#define SAMPLES "host|hosts|water|leaves|fruit|fruits"
/* What makes an eradication one that has ended. */
#define ERADICATION_DETAILS                                                                        \
    "date|year|yr|on|of|declared|confirmed|complete|completed|success|successful|achieved"
#define WORKFLOW "open|closed|done|complete|completed|submitted|reviewed|approved|accepted|draft"
#define REVIEWS "verified|verification|validated|validation|valid|review|identification"
#define PRESENCES                                                                                  \
    "present|presence|pres|presabs|pa|occ|occurrence|occurs|detected|detection|detect|found|seen|" \
    "observed|sighted|positive|infested|infected|occupied|occupancy|invaded"
#define ABSENCES "absent|absence|negative|undetected|notdetected|notpresent|notfound|nondetection"
#define STATUSES                                                                                   \
    "status|result|results|outcome|finding|findings|fate|diagnosis|popstat|befund|ergebnis|"       \
    "resultat|résultat|resultado"
#define SUBJECTS                                                                                   \
    "occurrence|occ|presence|detection|survey|inspection|infestation|infection|invasion|"          \
    "population|pop|establishment|eradication|pest|disease|species|lab|test|pcr|qpcr|edna|"        \
    "sample|current|final"
#define COUNTS                                                                                     \
    "count|counts|counted|individuals|abundance|quantity|qty|catch|caught|captured|captures|"      \
    "trapped|adults|larvae|nymphs|eggs|juveniles|males|females|specimens|positives"
#define NUMBER_WORDS "n|no|nr|nb|num|number|total"
