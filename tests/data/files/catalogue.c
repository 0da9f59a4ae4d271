/* Writes formats.sas7bcat, which neither pyreadstat nor haven can: build it with the ReadStat
   sources that pyreadstat 1.3.9 bundles, run it, and gzip the file. */
#include <readstat.h>
#include <stdio.h>

static ssize_t put(const void *bytes, size_t size, void *file) { return fwrite(bytes, 1, size, file); }

int main(void) {
    FILE *file = fopen("formats.sas7bcat", "wb");
    readstat_writer_t *writer = readstat_writer_init();
    readstat_set_data_writer(writer, put);
    readstat_writer_set_file_format_is_64bit(writer, 0);

    readstat_label_set_t *stage = readstat_add_label_set(writer, READSTAT_TYPE_DOUBLE, "STAGEF");
    readstat_label_double_value(stage, 1, "Local");
    readstat_label_double_value(stage, 2, "Regional");
    readstat_label_double_value(stage, 3, "Distant");
    readstat_label_set_t *pain = readstat_add_label_set(writer, READSTAT_TYPE_DOUBLE, "PAINF");
    readstat_label_double_value(pain, 0, "None");
    readstat_label_double_value(pain, 10, "Worst");
    readstat_label_set_t *sex = readstat_add_label_set(writer, READSTAT_TYPE_STRING, "$SEXF");
    readstat_label_string_value(sex, "m", "Male");
    readstat_label_string_value(sex, "f", "Female");

    readstat_begin_writing_sas7bcat(writer, file);
    return readstat_end_writing(writer) || fclose(file);
}
