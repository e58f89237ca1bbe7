kind: lookup
name: Dirs
values:
  DOWNLOAD_DIR: dev/receive
  ARCHIVE_DIR: dev/archive
environments:
  prod:
    values:
      DOWNLOAD_DIR: prod/receive
      ARCHIVE_DIR: prod/archive
---
kind: taskflow
name: LoadStudents
description: Each night, loads the student lists that the partner has dropped, and archives them.
access: { groups: [operators] }
triggers:
  - schedule: 0 2 * * *
    timezone: Europe/London
steps:
  - name: List the files
    call: Partner.list
    with:
      dir: = lookup('Dirs', 'DOWNLOAD_DIR')
      match: "*_StudentList*.csv"
    into: temp.files
  - name: Each file
    forEach: = $temp.files
    as: file
    max: 500
    steps:
      - name: Download
        call: Partner.download
        with: { path: = $temp.file.path }
        into: temp.staged
      - name: Each segment
        forEach:
          connection: Stage
          path: = $temp.staged.path
          # From: stepgate schema 20191107093000_StudentList.csv
          fields: { StudentId: integer, StudentName: text, StudentDepartment: text, StudentCity: text }
        batch: 200
        as: segment
        steps:
          - name: Insert
            call: Warehouse.insert
            with: { table: students, rows: = $temp.segment }
      - name: Archive
        call: Partner.move
        with:
          from: = $temp.file.path
          to: = lookup('Dirs', 'ARCHIVE_DIR') || '/' || $temp.file.name
onFailure:
  - email:
      to: operators@example.com
      subject: LoadStudents failed with {$fault.code}
      text: |
        {$fault.reason}

        Fix the cause, and then: stepgate resume {$run.id}
