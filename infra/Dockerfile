FROM python:3.11-slim
COPY requirements/run.txt /source/requirements/
RUN pip install --no-cache-dir --no-deps -r /source/requirements/run.txt
COPY . /source
RUN pip install --no-cache-dir --no-deps /source
