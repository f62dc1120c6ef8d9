"""Marks all content, which an earlier test called colour or monochrome, to be judged again."""

from django.db import migrations

MARK = """
INSERT INTO indexing_descriptor (kind, digest, "values")
SELECT DISTINCT 'tone-in-doubt', digest, %s FROM library_image WHERE digest <> ''
ON CONFLICT DO NOTHING
"""


class Migration(migrations.Migration):
    dependencies = [("indexing", "0006_on_white")]
    operations = [migrations.RunSQL([(MARK, [b""])], migrations.RunSQL.noop)]
